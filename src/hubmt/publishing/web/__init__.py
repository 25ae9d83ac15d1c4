"""A model as a static page, whose code is in `demo/web`."""

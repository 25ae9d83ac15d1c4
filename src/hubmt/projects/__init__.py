"""Find a product's resource files, and keep their translations up to date."""

"""The static page. A browser runs the Python in this folder, and `publishing/web` packs it."""

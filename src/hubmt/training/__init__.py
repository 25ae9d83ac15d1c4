"""This package trains a model, and leaves it in a folder with its records."""

"""A run's settings, and the defaults that are picked for it."""

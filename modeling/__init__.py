"""Model code. It is copied into every model folder, so it imports nothing from `hubmt`."""

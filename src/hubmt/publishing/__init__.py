"""What makes a model folder fit to share."""

"""A training step takes a batch, works out the loss and updates the weights."""

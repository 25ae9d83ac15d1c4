"""One update: the loss, the optimizer and the learning rate."""

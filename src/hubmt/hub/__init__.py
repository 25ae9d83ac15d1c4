"""Save and push a model whole, with its card. This code also runs from a model folder, without hubmt."""

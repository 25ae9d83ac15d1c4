"""Recipes, batches, the loop and what it leaves in the model folder."""

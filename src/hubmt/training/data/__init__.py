"""This package decides what a run trains on, and in what order."""

"""A recipe holds a run's settings, and this package picks those that the user leaves open."""

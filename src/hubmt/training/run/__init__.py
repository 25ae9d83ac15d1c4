"""This package sets up one run, loops over its steps and keeps its folder."""

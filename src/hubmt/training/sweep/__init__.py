"""A sweep makes several runs that differ in a setting."""

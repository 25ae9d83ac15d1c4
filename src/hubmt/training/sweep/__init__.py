"""Several runs that differ in a setting."""

"""This package holds a corpus as token ids."""

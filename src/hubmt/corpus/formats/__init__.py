"""Each way of storing a corpus has a reader here, which yields rows of (line, source, target)."""

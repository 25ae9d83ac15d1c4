"""One module for each way of storing a corpus. Each yields rows of (line, source, target)."""

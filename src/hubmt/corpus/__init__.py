"""Read a parallel corpus, filter, split and audit it, and learn its vocabulary."""

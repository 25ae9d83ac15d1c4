"""Read a parallel corpus, split it and learn its vocabulary."""

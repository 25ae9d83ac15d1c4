"""`hubmt prepare`: filter a corpus, remove its repeats and split it."""

"""`hubmt prepare` filters a corpus, removes its repeats and splits it."""

"""An engine takes token ids, and gives scored hypotheses."""

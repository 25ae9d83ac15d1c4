"""From text to token ids: vocabularies, and padded batches of pairs."""

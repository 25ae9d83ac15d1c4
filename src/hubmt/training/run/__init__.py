"""One run: its set-up, its loop and its folder."""

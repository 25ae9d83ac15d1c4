"""Serve models over HTTP, with the API that LibreTranslate's clients speak."""

"""A segment, and the rules that find codes, sentences, case and numbers in plain text."""

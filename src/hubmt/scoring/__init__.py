"""Metrics, and the protocols that prepare text for them."""

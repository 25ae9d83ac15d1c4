"""Learn from corrections at once. No weight changes: the search reads the most similar corrections."""

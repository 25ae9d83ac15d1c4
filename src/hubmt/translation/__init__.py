"""The translator, with its steps, glossary, memory and confidence."""

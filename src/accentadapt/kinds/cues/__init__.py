"""Acoustic cues as evidence: a table of tokens, and listeners who categorize them."""

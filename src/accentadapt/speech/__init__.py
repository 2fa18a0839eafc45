"""Models of sound, on arrays."""

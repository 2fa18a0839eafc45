"""Figures and tables of talkers’ segmental errors."""

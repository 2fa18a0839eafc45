"""Figures of tokens and categories."""

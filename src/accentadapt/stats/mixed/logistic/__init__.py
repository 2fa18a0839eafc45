"""Logistic mixed models, with or without lapses."""

"""Recordings and their words, heard through a pretrained speech model."""

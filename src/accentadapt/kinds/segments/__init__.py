"""Segmental errors as evidence: transcribed sentences, and listeners who learn each talker's errors."""

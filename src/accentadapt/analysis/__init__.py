"""What workflows share: responses, effects, the link, pilots, simulated participants, and running in parallel."""

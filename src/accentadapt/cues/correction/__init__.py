"""Taking out of the cues what scale, talker and context explain."""

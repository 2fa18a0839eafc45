"""One question each. No workflow imports another, or asks which kind of evidence or which task it has."""

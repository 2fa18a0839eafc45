"""`measure`: a token table from TextGrids and recordings."""

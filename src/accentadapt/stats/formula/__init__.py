"""lme4 formulas to model matrices. A formula means what it means in R, or is refused by name.

The text is parsed once, in `syntax`. `terms` expands the tree into terms, `evaluation` computes each variable from
it, `coding` turns variables into columns, and `matrices` puts these together.
"""

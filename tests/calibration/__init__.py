"""How often each claim that a command prints is made when it is false, and when it is plainly true.

The experiments are simulated here, with none of the product's code. A new claim needs a row: see `rows`.
From the folder `tests`, `python -m calibration` prints the rates in docs/calibration.md.
"""

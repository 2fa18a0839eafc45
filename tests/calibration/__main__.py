import argparse
import re
import sys

import pandas as pd
from joblib import Parallel, delayed

from calibration.rows import NEGATIVE_CONTROL, ROWS, limits, outcomes

parser = argparse.ArgumentParser(prog="python -m calibration")
parser.add_argument("pattern", nargs="?", default="", help="run only the rows whose names match")
parser.add_argument("--runs", type=int, default=600)
parser.add_argument("--jobs", type=int, default=-1)
arguments = parser.parse_args()

failed = False
print("claim,design,true,runs,rate,passes")
for row in [*ROWS, NEGATIVE_CONTROL]:
    if not re.search(arguments.pattern, row.name):
        continue
    seeds = range(round(arguments.runs * row.share))
    parts = Parallel(arguments.jobs)(delayed(outcomes)(row, seeds[start::4]) for start in range(4))
    for claim, rate in pd.concat(parts).mean().items():
        low, high = limits(claim, row.true)
        passes = low <= rate <= high
        failed |= passes == (row is NEGATIVE_CONTROL)
        print(f'"{claim}","{row.design}",{row.true},{len(seeds)},{rate:.3f},{passes}', flush=True)
sys.exit(failed)

import argparse
from importlib import import_module

from threadpoolctl import threadpool_limits

NAMES = [
    "observer",
    "hierarchy",
    "alignment",
    "mixed",
    "formulas",
    "lapses",
    "fitting",
    "participants",
    "trials",
    "left_out",
    "power",
    "large_files",
    "recordings",
    "corners",
    "workflows",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--seed", type=int, default=0, help="seed of the simulated inputs")
    arguments = parser.parse_args()
    for name in arguments.names or NAMES:
        print(f"\n## {name}", flush=True)
        module = import_module(f"benchmarks.{name}")
        with threadpool_limits(1):
            module.run(arguments.seed)

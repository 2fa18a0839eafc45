"""Running the peers: CmdStan (set CMDSTAN to its folder), R (Rscript on the PATH), and our own last release."""

import json
import os
import resource
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent
SOURCE = HERE.parent / "src"
RELEASE = "224d287"


@contextmanager
def released_source():
    """A folder from which version 0.1.0 can be imported."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=HERE.parent, check=True, capture_output=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield Path(folder) / "src"


def child_seconds(command, **options):
    """Run a program on one thread. Returns its CPU time and what it printed."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True, env=environment, **options
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout


def lme4(formula, family, tables):
    """CPU seconds, and the log-likelihoods, of fitting each table with lmerTest or glmer; or None."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        for i, table in enumerate(tables):
            table.to_csv(Path(folder) / f"{i:04}.csv", index=False)
        printed = child_seconds(["Rscript", HERE / "lme4.R", formula, family, folder])[1]
    if printed.strip() == "absent":
        return None
    seconds, log_likelihoods = zip(*(map(float, line.split()) for line in printed.splitlines()))
    return sum(seconds), log_likelihoods


def stan(name, data, chains, warmup, draws, seed):
    """Sample benchmarks/NAME.stan. Returns CPU seconds without compiling, and each chain's draws; or None."""
    if not (home := os.environ.get("CMDSTAN")):
        return None
    folder = Path(tempfile.gettempdir()) / "accentadapt-benchmarks"
    folder.mkdir(exist_ok=True)
    shutil.copy2(HERE / f"{name}.stan", folder)
    subprocess.run(["make", "STANCFLAGS=--O1", folder / name], cwd=home, check=True, capture_output=True)
    (folder / "data.json").write_text(json.dumps(data, default=lambda array: array.tolist()))
    # From its default starting points CmdStan strands chains in minor modes, which would flatter us.
    seconds, tables = 0, []
    for chain in range(1, chains + 1):
        sample = [
            "sample",
            f"num_warmup={warmup}",
            f"num_samples={draws}",
            f"id={chain}",
            "init=0.1",
            "random",
            f"seed={seed}",
        ]
        files = ["data", "file=data.json", "output", "file=draws.csv"]
        seconds += child_seconds([folder / name, *sample, *files], cwd=folder)[0]
        tables.append(pd.read_csv(folder / "draws.csv", comment="#"))
    return seconds, tables

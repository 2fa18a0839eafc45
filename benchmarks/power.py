"""A power run against the same loop in lme4, on one core and on two, and its memory."""

import sys
import time
from functools import partial

import accentadapt as aa
from accentadapt.examples import EXAMPLES
from benchmarks.peers import SOURCE, child_seconds, lme4, released_source
from benchmarks.timing import SHARED, peak_megabytes, report

# So low a target is met at once, and no other size is simulated.
GRID = {"participants": 24, "target": 0.051, "test_items": [], "exposure": []}


def tables(study, task, seed, count):
    """Experiments like those that `power` simulates, for R to refit. Its time leaves out simulating them."""
    planned = study.replace(responses=None, power={"task": task})
    for number in range(count):
        for scale in (0, 0.25, 0.5, 1):
            trials = planned.lists(24, simulate=True, effect_scale=scale, seed=seed + number).lists
            trials = trials[trials["role"] == "test"]
            y = trials["response"].astype(float) if task == "rating" else 1.0 * (trials["response"] == "d")
            yield trials[["participant", "pair"]].assign(
                condition=2.0 * (trials["condition"] == "d-exposure") - 1,
                category=2.0 * (trials["category"] == "d") - 1,
                rating=y,
                y=y,
            )


def english(source):
    """CPU seconds on one core for the English study as it stands, by the code in `source`, and the answer."""
    study = SHARED / "studies" / "english.toml"
    code = f"import accentadapt as aa; print(aa.Study.from_file({str(study)!r}).power(jobs=1).answer[0])"
    return child_seconds(["env", f"PYTHONPATH={source}", sys.executable, "-c", code])


def against_the_release():
    with released_source() as released:
        before, _ = english(released)
    now, answer = english(SOURCE)
    report("power on the English study", now, "version 0.1.0", before, 4)
    print(answer)


def run(seed):
    if SHARED.is_dir():
        against_the_release()
    study = aa.Study.from_file(EXAMPLES / "cues" / "study.toml")
    for task, family, name, target in (
        ("rating", "gaussian", "lmerTest", 30),
        ("categorization", "binomial", "glmer", 15),
    ):
        job = partial(study.power, seed=seed, task=task, pilot=False, **GRID)
        began = time.process_time()
        experiments = job(simulations=100, jobs=1).simulated["simulations"].sum()
        ours = (time.process_time() - began) / experiments
        theirs = lme4(job(simulations=1).settings["effect_formula"], family, list(tables(study, task, seed, 2)))
        report(f"{task}, one experiment of 24 a condition and 30 pairs", ours, name, theirs and theirs[0] / 8, target)

    seconds = []
    for jobs in (1, 2):
        start = time.perf_counter()
        job(simulations=600, jobs=jobs)
        seconds.append(time.perf_counter() - start)
    print(
        f"600 simulations: {seconds[0]:.1f} s on one core, {seconds[1]:.1f} s on two, "
        f"ratio {seconds[0] / seconds[1]:.2f} (target 1.7)"
    )
    for simulations in (20, 200):
        print(
            f"peak memory for {simulations} simulations: "
            f"{peak_megabytes(partial(job, simulations=simulations, jobs=1)):.1f} MB"
        )

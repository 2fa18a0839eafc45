"""`bootstrap`: how often would the observed effect recur?"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from accentadapt.errors import ConvergenceError, InputError, quoted
from accentadapt.stats.bootstrap import CrossedBootstrap, Units
from accentadapt.stats.mixed.model import TEST_COLUMNS
from accentadapt.study.analysis import Analysis, Design
from accentadapt.study.compare import observed_contrasts
from accentadapt.study.phrases import proportion
from accentadapt.study.responses import Responses
from accentadapt.study.result import Result
from accentadapt.study.runner import Runner


@dataclass(frozen=True, eq=False)
class Bootstrap:
    analysis: Analysis


def bootstrap(
    design: Design, seed: int, folder: Path, runner: Runner, draws: int, participants: int | None, items: int | None
) -> Result:
    responses = Responses.read(design, folder)
    analysis = responses.analysis
    if not (pairs := observed_contrasts(design, responses.trials)):
        raise InputError("the bootstrap needs responses from two conditions.")
    rows, matrices = analysis.effect_matrices(responses.trials, pairs[0])
    # Unpaired items are drawn within category, so that no replicate lacks one.
    strata = pd.factorize(rows["category"])[0] * (analysis.crossed and analysis.unit == "item")
    replicate = CrossedBootstrap(
        matrices,
        analysis.method,
        np.eye(len(matrices.names))[-1:],
        Units("participant", pd.factorize(rows["condition"])[0], participants),
        Units(analysis.unit, strata, items and max(items // (strata.max() + 1), 1)),
        analysis.effect_df(2 * participants if participants else rows["participant"].nunique()),
    )
    checkpoints = runner.checkpoints_of("bootstrap")
    each = pd.DataFrame(
        np.concatenate(list(runner.batches(replicate, draws, seed, checkpoints)))[:, 0], columns=TEST_COLUMNS
    )
    if each["p"].isna().all():
        raise ConvergenceError("no replicate could be fitted. Run compare to see why, or use more participants.")
    shares, (low, high) = outcome_shares(each), each["estimate"].quantile([0.025, 0.975])
    summary = {
        "condition": pairs[0][0],
        "versus": pairs[0][1],
        **shares,
        "low": low,
        "high": high,
        "failed": each["p"].isna().sum(),
    }
    people = (
        f"{participants} participants in each condition"
        if participants
        else f"{rows['participant'].nunique()} participants"
    )
    size = f"{people} and {items or rows['unit'].nunique()} {analysis.unit}s"
    return Result(
        command="bootstrap",
        title=design.spec.title,
        answer=[
            f"With {size}, the effect of {quoted(pairs[0][0])} over {quoted(pairs[0][1])} is positive in "
            f"{shares['positive']:.1%} of {draws:,} resamples, significantly so in {shares['significant']:.1%}, and "
            f"significantly negative in {shares['opposite']:.1%}.",
            f"95% of the estimates lie from {proportion(low)} to {proportion(high)} {analysis.scale}.",
        ],
        tables={"bootstrap": pd.DataFrame([summary]), "replicates": each},
        notes=responses.notes
        + [f"Fits that failed, counted as not significant: {summary['failed']}."] * bool(summary["failed"]),
        settings={
            "draws": draws,
            "participants": participants,
            "items": items,
            "effect_formula": analysis.effect_formula,
        },
        inputs=responses.hashes,
        checkpoints=checkpoints,
        evidence=Bootstrap(analysis),
    )


def outcome_shares(tests: pd.DataFrame) -> dict[str, float]:
    significant, estimate = tests["p"] < 0.05, tests["estimate"]
    outcomes = {
        "positive": estimate > 0,
        "significant": significant & (estimate > 0),
        "opposite": significant & (estimate < 0),
    }
    return {name: float(outcome.mean()) for name, outcome in outcomes.items()}

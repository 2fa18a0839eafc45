"""Do the study's listeners agree on which condition does best?"""

import pandas as pd

from accentadapt.errors import listing, quoted
from accentadapt.kinds.base import Scores

# A lead below half a percentage point, or as little in log p, is no preference.
_NEGLIGIBLE = 0.005
_MOST_LINES = 2


def disagreements(effects: pd.DataFrame, scores: Scores) -> list[str]:
    """`effects` has every listener's differences between the conditions, in one phase."""
    lines = []
    for place, measure in scores.headline.items():
        own = effects.merge(scores.measures.iloc[[place]])
        best = {listener: _best(rows) for listener, rows in own.groupby("listener", sort=False)}
        # Listeners disagree only if no condition is among the best for all of them.
        if best and not set.intersection(*best.values()):
            favourites = pd.Series({name: listing(sorted(top)) for name, top in best.items()})
            parts = [f"{top} for {listing(names.index)}" for top, names in favourites.groupby(favourites, sort=False)]
            lines.append(
                f"The listener models disagree on which condition has the highest {measure}: {'; '.join(parts)}. "
                f"The rest of this answer is about {quoted(favourites.index[0])}, unless it names another."
            )
    return lines[:_MOST_LINES]


def _best(differences: pd.DataFrame) -> set[str]:
    """The conditions that no other beats."""
    beaten = {*differences.loc[differences["difference"] > _NEGLIGIBLE, "versus"]}
    beaten |= {*differences.loc[differences["difference"] < -_NEGLIGIBLE, "condition"]}
    return {*differences["condition"], *differences["versus"]} - beaten

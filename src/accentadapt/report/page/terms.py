"""The terms that reports use. Each is explained on a page just after the passage where it first appears."""

import re
from functools import cache
from importlib.resources import files
from tomllib import loads
from typing import NamedTuple

# Users' own labels are quoted, and may be any word.
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')


_MODELS = {
    "observer": "A listener that learns all that the exposure could teach, so its effect is an upper bound.",
    "adaptor": "A listener whose categories move a little toward each token that it hears.",
    "fixed": "A listener whose categories never change, though it may re-centre the cues or learn a bias.",
    "exemplar": "A listener that remembers every token, and judges new ones by their similarity to those.",
    "talkers": "A listener that learns about each talker and each accent, and generalizes between them.",
    "hierarchical": "A listener that learns which errors each talker and each accent makes.",
    "baseline": "A listener that learns which errors are common, whoever is talking.",
}


class Term(NamedTuple):
    name: str
    pattern: str
    meaning: str


class Explainer:
    """Remembers which terms one page has explained."""

    def __init__(self) -> None:
        self._left = list(_terms())

    def new_in(self, passage: str) -> list[Term]:
        """In the order in which they appear."""
        ours = _QUOTED.sub("“”", passage)
        found = {term: match.start() for term in self._left if (match := re.search(term.pattern, ours, re.IGNORECASE))}
        self._left = [term for term in self._left if term not in found]
        return sorted(found, key=found.__getitem__)


def named_listeners(settings: object, passage: str) -> list[Term]:
    """Those of a result's listeners that the passage names. `settings` has each one's, by name."""
    found = {}
    for name, own in settings.items() if isinstance(settings, dict) else ():
        if f'"{name}"' in passage and own.get("model") in _MODELS:
            # The points of a grid differ only in their values.
            family = name.split(" (")[0]
            found[family] = Term(f"“{family}”", "", _MODELS[own["model"]])
    return list(found.values())


@cache
def _terms() -> list[Term]:
    entries = loads((files(__package__) / "terms.toml").read_text("utf-8"))
    return [Term(name, entry["appears_as"], entry["means"]) for name, entry in entries.items()]

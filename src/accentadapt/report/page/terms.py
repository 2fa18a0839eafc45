"""The terms that reports use. Each is explained on a page just after the passage where it first appears."""

import re
from functools import cache
from importlib.resources import files
from tomllib import loads
from typing import NamedTuple

# Users' own labels are quoted, and may be any word.
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')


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


@cache
def _terms() -> list[Term]:
    entries = loads((files(__package__) / "terms.toml").read_text("utf-8"))
    return [Term(name, entry["appears_as"], entry["means"]) for name, entry in entries.items()]

import pandas as pd
import pytest

from accentadapt.design.where import matching

FRAME = pd.DataFrame({"id": ["007", "7", "7.0", "x"], "group": ["a", "b", "a", "b"]}, dtype=object)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ([{"id": [7]}], [0, 1, 2]),
        ([{"id": ["007"]}], [0]),
        ([{"id": [7, "x"], "group": ["b"]}], [1, 3]),
        ([{"id": ["x"]}, {"group": ["a"]}], [0, 2, 3]),
    ],
)
def test_numbers_match_by_value_and_strings_by_text(where, rows):
    assert list(FRAME.index[matching(FRAME, where)]) == rows

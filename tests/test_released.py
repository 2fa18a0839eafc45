"""What users stored with a release opens, with the same predictions."""

import pandas as pd
import pytest

import accentadapt as aa


@pytest.mark.parametrize(
    "name",
    ["cues/study", "cues/fitted/fitted", "cues/selected/selected", "segments/study", "segments/selected/selected"],
)
def test_a_study_of_format_1_predicts_as_it_did(shared, name):
    stored = pd.read_csv(shared / "released" / f"{name}.summary.csv")
    whole = aa.Study.from_file(shared / "released" / f"{name}.toml")
    # Learned variances are the end of a search. The stored ones came from slopes that were good to five digits.
    tolerance = 1e-5 if name.startswith("segments") else 1e-6
    pd.testing.assert_frame_equal(whole.predict(resamples=100).summary, stored, check_dtype=False, rtol=tolerance)
    assert len(whole.power(simulations=1, participants=4, exposure=[], test_items=[]).power)

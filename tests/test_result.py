import sys

import pytest
from simulated import study, transcriptions

import accentadapt as aa


def test_a_notebook_shows_the_report_in_a_frame_of_its_own():
    result = study(title='"quoted" <b>').predict(resamples=100)
    assert (
        result._repr_html_().startswith('<iframe srcdoc="&lt;!doctype html&gt;') and "<b>" not in result._repr_html_()
    )
    assert repr(result).splitlines()[1] == result.answer[0]


@pytest.mark.parametrize(
    ("module", "extra", "ask"),
    [
        ("distributed", "cluster", lambda path: study().power(scheduler="tcp://127.0.0.1:1")),
        ("cmudict", "dictionary", lambda path: aa.align(transcriptions(("a", "s", "", "də")), dictionary="cmudict")),
        ("parselmouth", "audio", lambda path: aa.measure(path / "a.TextGrid", audio=["word"])),
        ("pyarrow.parquet", "parquet", lambda path: aa.load(path / "a.parquet")),
    ],
)
def test_a_missing_extra_is_named(monkeypatch, tmp_path, module, extra, ask):
    (tmp_path / "a.parquet").write_bytes(b"PAR1")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(aa.AccentAdaptError, match=f'extra "{extra}"'):
        ask(tmp_path)

from pathlib import Path

import pandas as pd
import pytest

from accentadapt.files.results.output import csv_bytes, write_files


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("failing_move", range(1, 4))
def test_an_interrupted_write_leaves_earlier_results(tmp_path, monkeypatch, failing_move):
    write_files(tmp_path, dict.fromkeys("acd", b"old"))
    moves, move = [], Path.replace

    def interrupted(self, target):
        moves.append(self)
        if len(moves) == failing_move:
            raise KeyboardInterrupt
        return move(self, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, dict.fromkeys("abc", b"new"), remove=["d"])
    assert contents(tmp_path) == dict.fromkeys("acd", b"old")


def test_formulas_are_escaped_and_numbers_are_not():
    table = pd.DataFrame({"=h": ["=1+1", "@x", "-2+3", "-10", "-", "ok"], "n": -1.5})
    cells = [line.split(",")[0] for line in csv_bytes(table).decode().splitlines()]
    assert cells == ["'=h", "'=1+1", "'@x", "'-2+3", "-10", "-", "ok"]

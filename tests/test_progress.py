import io
import threading

import pytest
from simulated import example

import accentadapt as aa
from accentadapt import progress, waiting


def test_steps_within_steps_are_not_counted_and_threads_keep_the_order():
    reported = []
    with progress.working(lambda *step: reported.append(step), cores=3):
        for _ in progress.counted_off(range(2), 2):
            assert list(progress.counted_off(progress.in_threads(abs, range(-9, 0)), 9)) == list(range(9, 0, -1))
    assert reported == [(1, 2), (2, 2)]


def test_one_job_starts_no_thread():
    with progress.working(None, cores=1):
        assert set(progress.in_threads(lambda _: threading.get_ident(), range(5))) == {threading.get_ident()}


def test_other_processes_give_the_same_alignments_and_advantages(monkeypatch):
    whole = example("segments")
    file = whole.folder / "simulated-transcriptions.csv"
    alone = (aa.count_errors(file, jobs=1).alignments, whole.advantages(draws=9, jobs=1).advantages)
    monkeypatch.setattr(progress, "_WORTH_PROCESSES", 0)
    assert aa.count_errors(file, jobs=2).alignments.equals(alone[0])
    assert whole.advantages(draws=9, jobs=2).advantages.equals(alone[1])


@pytest.mark.parametrize(("is_terminal", "long", "shown"), [(True, 0, True), (True, 1e6, False), (False, 0, False)])
def test_python_shows_progress_only_to_a_person_who_has_had_to_wait(monkeypatch, is_terminal, long, shown):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(waiting, "_LONG", long)
    example("cues").predict(resamples=100)
    assert ("100/100" in screen.getvalue()) == shown


def test_a_log_gets_lines(monkeypatch, capsys):
    monkeypatch.setattr(waiting, "_LONG", 0)
    with waiting.shown_progress() as update:
        update(10, 1000)
    assert capsys.readouterr().err == "10 of 1,000 done\n"

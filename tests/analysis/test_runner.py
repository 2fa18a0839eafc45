"""A seed gives the same numbers however a run is divided, and whatever happens to it."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import pandas as pd
import pytest
from simulated import STUDY_FILE, experiment, study_file

import accentadapt as aa

POWER = '[power]\ntask = "rating"\nparticipants = [6]\nsimulations = 200\ntest_items = []\nexposure = []\n'


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return study_file(tmp_path_factory.mktemp("study"), experiment(pairs=8), STUDY_FILE + POWER)


@pytest.fixture(scope="module")
def alone(path):
    return aa.Study.from_file(path).power(jobs=1).power


def started(stack, *arguments):
    process = subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("a process that the test started never got going")


def test_two_cores(path, alone):
    pd.testing.assert_frame_equal(aa.Study.from_file(path).power(jobs=2).power, alone)


def batches(folder):
    return list(folder.glob(".unfinished-*/*.npy"))


def stop_after(replicates):
    def progress(done, total):
        if done >= replicates:
            raise KeyboardInterrupt

    return progress


def test_two_runs_in_one_folder_killed_and_resumed(path, alone, tmp_path):
    with ExitStack() as stack:
        for _ in range(2):
            started(stack, "accentadapt", "power", path, "--out", tmp_path, "--jobs", 1)
        wait_for(lambda: len(batches(tmp_path)) > 8)
    damaged, *kept = batches(tmp_path)
    damaged.write_bytes(damaged.read_bytes()[:-9])
    written = [file.stat().st_mtime_ns for file in kept]

    result = aa.Study.from_file(path).power(checkpoints=tmp_path, jobs=1)
    pd.testing.assert_frame_equal(result.power, alone)
    assert [file.stat().st_mtime_ns for file in kept] == written


def test_two_runs_in_one_folder_both_finish(path, alone, tmp_path):
    with ExitStack() as stack:
        runs = [started(stack, "accentadapt", "power", path, "--out", tmp_path, "--jobs", 1) for _ in range(2)]
        assert [run.wait() for run in runs] == [0, 0]
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "power.csv"), alone)
    assert not list(tmp_path.glob(".unfinished-*"))


def test_the_checkpoint_lasts_until_the_result_is_saved(path, tmp_path):
    result = aa.Study.from_file(path).power(checkpoints=tmp_path, simulations=10)
    finished = batches(tmp_path)
    (tmp_path / "power.csv").write_text("mine")
    with pytest.raises(aa.InputError):
        result.save(tmp_path)
    assert finished and batches(tmp_path) == finished
    result.save(tmp_path / "elsewhere")
    assert not batches(tmp_path)


def test_a_changed_study_starts_afresh_and_clears_what_was_abandoned(path, tmp_path):
    study = aa.Study.from_file(path)

    def stop_once_saved(done, total):
        if len(list(tmp_path.glob(".unfinished-*"))) == slope:
            raise KeyboardInterrupt

    for slope in (1, 2):
        with pytest.raises(KeyboardInterrupt):
            study.power(checkpoints=tmp_path, progress=stop_once_saved, variation={"slope": slope})
    study.predict(resamples=100).save(tmp_path)
    assert len(list(tmp_path.glob(".unfinished-*"))) == 2
    study.power(checkpoints=tmp_path, simulations=10).save(tmp_path)
    assert not list(tmp_path.glob(".unfinished-*"))


def test_a_cluster_that_loses_a_worker(path, alone, tmp_path):
    from distributed import Client

    record, local = (
        tmp_path / "scheduler.json",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    with ExitStack() as stack:
        started(stack, "dask", "scheduler", "--port", 0, "--scheduler-file", record, *local)
        wait_for(lambda: record.exists() and record.read_text().strip().endswith("}"))
        address = json.loads(record.read_text())["address"]
        workers = [started(stack, "dask", "worker", address, "--nthreads", 1, "--no-nanny", *local) for _ in range(2)]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        result = aa.Study.from_file(path).power(
            scheduler=address, progress=lambda done, _: done == 50 and workers[0].kill()
        )
        assert workers[0].poll() is not None and workers[1].poll() is None
    pd.testing.assert_frame_equal(result.power, alone)

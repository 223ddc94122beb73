"""`hemera tracks` gives the same bytes however its work is shared or interrupted."""

from pathlib import Path

import numpy as np
import pytest
import toy_tracker as toy
from launching import kill_at, needs_mpi, peak_megabytes, result_on

from support import assert_refused, hemera, run

TABLES = ("tracks.csv", "hits.csv", "vertices.csv", "doublets.csv", "counts.csv")
JOB = ("tracks", "toy.toml", "events.raw", *(word for name in TABLES[1:] for word in (f"--{name[:-4]}", name)))
EVENTS = [toy.raw_event(toy.pixels_of(toy.make_event(seed, each=2 + seed))) for seed in range(9)]


@pytest.fixture(autouse=True)
def detector(own_folder):
    toy.write_detector()
    Path("events.raw").write_bytes(b"".join([*EVENTS[:4], EVENTS[4][:50], bytes(4), *EVENTS[5:]] * 3))


def tables():
    return [Path(name).read_bytes() for name in TABLES]


@pytest.fixture
def expected():
    assert hemera(*JOB, "--threads", 1, "--backend", "cpu")["tracks"] > 200
    return tables()


def test_threads_and_batches_do_not_matter(expected):
    for words in (("--threads", 3), ("--batch-size", 7), ("--batch-size", 1000, "--threads", 1)):
        hemera(*JOB, *words)
        assert tables() == expected


@needs_mpi
def test_ranks_do_not_matter(expected):
    result_on(3, *JOB, "--threads", 1)
    assert tables() == expected


@pytest.mark.long
@pytest.mark.parametrize("words", [("--backend", "opencl"), ("--vector-width", 2)], ids=str)
def test_back_ends_do_not_matter(expected, words):
    done = run(*JOB, *words)
    if done.returncode == 2 and "opencl" in words:
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stderr
    assert tables() == expected


def test_single_precision_moves_tracks_by_a_small_part_of_their_errors():
    found = []
    for precision in ("double", "float"):
        hemera(*JOB, "--precision", precision)
        found.append(toy.read_table("tracks.csv"))
    for name in ("phi", "d0", "q_over_pt", "cot_theta", "z0"):
        shifts = abs(toy.column(found[0], name) - toy.column(found[1], name))
        assert 0 < max(shifts / np.sqrt(toy.column(found[0], f"var_{name}"))) < 0.05


def test_a_killed_run_resumes_and_refuses_other_events():
    events = b"".join(EVENTS) * 200
    Path("events.raw").write_bytes(events)
    hemera(*JOB)
    expected = tables()
    Path("tracks.csv").unlink()
    kill_at(100_000, "tracks.csv.journal", *JOB, "--threads", 1)
    assert not Path("tracks.csv").exists()
    Path("events.raw").write_bytes(EVENTS[1] + events)
    assert_refused(run(*JOB), "the journal is of other events")
    Path("events.raw").write_bytes(events)
    assert hemera(*JOB, "--statistics")["statistics"]["items_from_journal"] > 0
    assert (tables(), Path("tracks.csv.journal").exists()) == (expected, False)


@pytest.mark.long
def test_memory_does_not_grow_with_the_number_of_events():
    peaks = []
    for copies in (200, 4000):
        Path("events.raw").write_bytes(b"".join(EVENTS) * copies)
        peaks.append(peak_megabytes(*JOB, "--threads", 2))
    assert peaks[1] < peaks[0] + 5

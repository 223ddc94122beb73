"""Tests the tables that scripts/compare_peers.py makes from stored timings."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

from support import HEMERA, ROOT, shared, succeeds


def stored(name, parts, cpu="a CPU"):
    Path(name).write_text(json.dumps({"cpu": cpu, "vector_width": 4, "versions": {"Hemera": "1"}, "parts": parts}))
    return name


def compare(*files):
    command = [sys.executable, ROOT / "scripts/compare_peers.py", "--stored", *files]
    return subprocess.run(command, capture_output=True, text=True)


def test_merged_files_give_ratios_to_each_peers_fastest_variant():
    rates = {
        "cudacpp inl0_hrd0": [10, 8],
        "pyamplicol compiled": [15, 20],
        "pyamplicol recurrence": [5, 5],
        "Hemera": [90, 100],
        "stable": [200, 150],
        "stable, float": [300, 400],
    }
    amplitudes = {timer: [{"rate": rate} for rate in rounds] for timer, rounds in rates.items()}
    weights = {"MoMEMta": [{"seconds": 3}], "Hemera": [{"seconds": seconds} for seconds in (0.01, 0.04, 0.02)]}
    done = compare(
        stored("first.json", {"amplitudes": {"g g > t t~": amplitudes}}),
        stored("second.json", {"weights": {"top": weights}}),
    )
    assert "| `g g > t t~` | 100; 200 | 10.0; 20.0 | 5.00; 10.0 | 2.00 |" in done.stdout, done.stderr
    assert "| `g g > t t~` | 10.0 | 20.0 | 5.00 | 2.00 |" in done.stdout
    assert "| top | 20.0 (10.0 to 40.0) | 3.00 | 150 |" in done.stdout
    assert "Fortran" not in done.stdout


def test_files_of_different_machines_are_not_merged():
    done = compare(stored("first.json", {}), stored("second.json", {}, cpu="another"))
    assert done.returncode == 1
    assert "different CPUs" in done.stderr


def generated(events, seconds, **more):
    return [{"events": events, "seconds": seconds, "sigma_pb": 93, "error_pb": 0.25, **more}]


def test_generators_of_separate_runs_are_compared_at_equal_events():
    process = "p p > e+ e- j j"
    runs = [
        {"MadEvent": generated(1000, 50), "Hemera, as few": generated(1000, 99)},
        {"Sherpa": generated(1000, 200, training_seconds=160)},
        {"Hemera, as few": generated(1000, 0.5), "Hemera": generated(8000, 2)},
    ]
    done = compare(*(stored(f"{index}.json", {"events": {process: run}}) for index, run in enumerate(runs)))
    assert "| MadEvent | 1 000 | 50.0 |  |  | 20.0 | 93.00 ± 0.25 | 100 |" in done.stdout, done.stderr
    assert "| Sherpa | 1 000 | 200 | 160 | 40.0 | 5.00 | 93.00 ± 0.25 | 400 |" in done.stdout
    assert "| Hemera | 8 000 | 2.00 |  |  | 4000 | 93.00 ± 0.25 |  |" in done.stdout


def test_a_stopped_or_shorter_run_of_a_peer_gives_no_ratio():
    case = {
        "MadEvent": generated(500, 50),
        "Sherpa": [{"events": 0, "seconds": 1500, "training_seconds": 1500}],
        "Hemera, as few": generated(1000, 0.5),
    }
    done = compare(stored("stopped.json", {"events": {"p p > e+ e- j j j": case}}))
    assert "| Sherpa | none: stopped | over 1500 |" in done.stdout, done.stderr
    assert "Time over Hemera's" not in done.stdout


def test_tracks_are_compared_with_the_same_allocator():
    times = {"Patatrack": 0.04, "Hemera": 0.005, "Patatrack, tuned": 0.024, "Hemera, tuned": 0.006}
    case = {name: [{"seconds": seconds, "start_seconds": 0.25}] for name, seconds in times.items()}
    done = compare(stored("tracks.json", {"tracks": {"CMS": case, "skipped": {}}}))
    assert "| CMS | default | 40.0 | 5.00 | 8.00 | 0.250; 0.250 |" in done.stdout, done.stderr
    assert "| CMS | tuned | 24.0 | 6.00 | 4.00 |" in done.stdout


def test_tracks_are_timed_only_if_the_counts_agree():
    """A program that notes its arguments and its allocator stands in for Patatrack."""
    with tarfile.open(shared("reconstruction/cms-pixel/event-a-patatrack-layout.tar.gz")) as archive:
        archive.extractall(filter="data")
    Path("serial").write_text('#!/bin/sh\nshift 4\necho "$@" $MALLOC_MMAP_MAX_ >> calls.txt\n')
    Path("serial").chmod(0o755)
    command = [sys.executable, ROOT / "scripts/compare_peers.py", "tracks", "--hemera", HEMERA, "--patatrack", "serial"]
    command += ["--rounds", "1", "--tracked-events", "2"]
    assert "| CMS's pixels | tuned |" in succeeds(*command)
    calls = Path("calls.txt").read_text().replace("--maxEvents ", "").splitlines()
    assert calls == ["7 --validation", "5", "7", "5 0", "7 0"]
    Path("data/vertices.bin").write_bytes((30).to_bytes(4, "little"))
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "disagrees with Patatrack in 7 of 7 events" in done.stderr) == (1, True), done.stderr

"""Plans on lists on a GPU that lacks memory or computes wrongly. tests/runtime/backends checks their steps."""

import subprocess
from pathlib import Path

import pytest

from support import HEMERA, ROOT, hemera, run, shared


@pytest.mark.parametrize("kilobytes", [900, 2000])
def test_queues_shrink_their_batches_and_take_turns(stand_in, monkeypatch, kilobytes):
    monkeypatch.setenv("HEMERA_TEST_BACKENDS", "cuda")
    monkeypatch.setenv("CUDA_STAND_IN_MEMORY", str(kilobytes << 10))
    words = [HEMERA.parent / "backend_tests", "--gtest_filter=*ShareTheMemory*"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=300)
    assert (done.returncode, "PASSED  ] 1 test" in done.stdout) == (0, True), done.stdout + done.stderr


def test_a_gpu_that_rounds_twice_is_given_up(stand_in, monkeypatch):
    folder = shared("reconstruction/cms-pixel")
    words = ("tracks", ROOT / "examples/tracks/cms.toml", folder / "event-a.raw", "--set", f"conditions={folder}")
    hemera(*words, "--backend", "cpu", "-o", "expected.csv")
    monkeypatch.setenv("CUDA_STAND_IN_WRONG", " fma(a, b, c)=> ((a) * (b) + (c))")
    done = run(*words)
    assert (done.returncode, "it computes wrongly" in done.stdout + done.stderr) == (0, True), done.stderr
    assert Path("tracks.csv").read_bytes() == Path("expected.csv").read_bytes()

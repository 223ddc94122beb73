"""Plans on lists when a GPU's memory is short. tests/runtime/backends checks their steps."""

import subprocess

import pytest

from support import HEMERA


@pytest.mark.parametrize("kilobytes", [900, 2000])
def test_queues_shrink_their_batches_and_take_turns(stand_in, monkeypatch, kilobytes):
    monkeypatch.setenv("HEMERA_TEST_BACKENDS", "cuda")
    monkeypatch.setenv("CUDA_STAND_IN_MEMORY", str(kilobytes << 10))
    words = [HEMERA.parent / "backend_tests", "--gtest_filter=*ShareTheMemory*"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=300)
    assert (done.returncode, "PASSED  ] 1 test" in done.stdout) == (0, True), done.stdout + done.stderr

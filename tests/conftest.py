import os
import signal
from pathlib import Path

import pytest

from support import HEMERA


@pytest.fixture
def stand_in(monkeypatch):
    """Replaces NVIDIA's driver and NVRTC by the stand-in of tests/runtime/gpu/stand_in."""
    for variable in ("HEMERA_CUDA_DRIVER", "HEMERA_NVRTC"):
        monkeypatch.setenv(variable, str(HEMERA.parent.parent / "lib/libcuda_stand_in.so"))


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder. All share one kernel cache in the build folder, and see no CUDA device."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEMERA_CACHE", str(HEMERA.parent.parent / "test-cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", str(HEMERA.parent.parent / "test-cache/pocl"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture(autouse=True)
def time_limit(request):
    """A test that hangs fails, and the programs that it has started are ended."""
    minutes = 180 if request.node.get_closest_marker("long") else 10

    def give_up(*_):
        for children in Path("/proc/self/task").glob("*/children"):
            for child in children.read_text().split():
                os.kill(int(child), signal.SIGKILL)
        pytest.fail(f"the test has not ended after {minutes} minutes")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(60 * minutes)
    yield
    signal.alarm(0)


@pytest.fixture
def minuit():
    if not (HEMERA.parent.parent / "lib/libhemera_minuit.so").exists():
        pytest.skip("Hemera was built without Minuit2")

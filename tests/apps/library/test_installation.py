"""Tests the result of `cmake --install`, as another project sees it."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import HEMERA, ROOT, succeeds

BUILD = HEMERA.parent.parent


def test_a_project_with_the_systems_compiler_links_a_moved_installation():
    assert "optional parts" in succeeds("cmake", "--install", BUILD, "--prefix", "first")
    prefix = Path("first").rename("moved").absolute()
    compiler = shutil.which("g++", path="/usr/bin") or shutil.which("g++")
    bare = {"PATH": "/usr/bin:/bin"}
    flags = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}", "-DCMAKE_DISABLE_FIND_PACKAGE_TBB=ON"]
    succeeds(shutil.which("cmake"), "-S", prefix / "share/hemera/examples/library", "-B", "own", *flags, env=bare)
    succeeds(shutil.which("cmake"), "--build", "own", env=bare)
    # The closed form at 90 degrees.
    rho = 4 * 0.173**2
    expected = (4 * 3.14159265359 * 0.118) ** 2 * (2 / 3 - 3 / 8) * (0.5 + rho - rho**2)
    assert float(succeeds("own/amplitude", env=bare)) == pytest.approx(expected, rel=1e-5)

    assert "Cross section" in succeeds(prefix / "bin/hemera", "generate", "u u~ > z", "--events", 0, env=bare)
    for packages in prefix.glob("lib/python*/site-packages"):
        code = "import hemera; print(hemera.__file__, hemera.generate('u u~ > z', events=0).sigma_pb > 0)"
        printed = succeeds(sys.executable, "-c", code, env=bare | {"PYTHONPATH": str(packages)})
        assert printed.split() == [str(packages / "hemera/__init__.py"), "True"]


def test_the_library_exports_only_its_public_names():
    listed = succeeds("nm", "--dynamic", "--defined-only", "--demangle", BUILD / "lib/libhemera.so")
    names = set(re.findall(r"^\w+ T hemera::(\w+)", listed, re.MULTILINE))
    assert names == {"Process", "PulseReconstruction", "TrackReconstruction", "run", "submit"}


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_the_onetbb_example_gets_the_same_sums_both_ways(backend):
    blocking, submitting = re.findall(r"sum (\S+)", succeeds(BUILD / "bin/overlap", backend, 6))
    assert float(blocking) == pytest.approx(float(submitting), rel=1e-5)
    assert float(blocking) > 0


@pytest.mark.long
def test_pip_installs_from_git_and_its_wheel_works_alone():
    """This test builds only what is committed, and needs PyPI and conda-forge."""
    bare = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {"PATH": "/usr/bin:/bin"}
    succeeds(sys.executable, "-m", "venv", "new")
    succeeds("new/bin/pip", "install", f"git+{ROOT.as_uri()}", env=bare)
    assert "Cross section" in succeeds("new/bin/hemera", "generate", "p p > t t~", "--events", 100, env=bare)
    succeeds("new/bin/hemera", "report", "events.lhe.gz", env=bare)
    Path("x.csv").write_text("x\n1\n2\n3\n")
    for plot in ("roc.svg", "roc.pdf", "roc.png"):
        succeeds(
            "new/bin/hemera", "roc", "--signal", "x.csv", "--background", "x.csv", "--by", "x", "--plot", plot, env=bare
        )
    printed = succeeds("new/bin/python", ROOT / "examples/top-mass/run.py", 100, env=bare)
    assert float(printed.split()[2]) == pytest.approx(173, abs=8)

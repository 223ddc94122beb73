"""Describes the hardware and the programs that a comparison ran with."""

import importlib
import re
from argparse import Namespace
from importlib import metadata
from pathlib import Path

from peers import sherpa
from peers.results import Case
from peers.running import output_of


def cpu_model() -> str:
    """Names the CPU with its family and model, since a virtual machine may name no more than the brand."""
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    if "model name" not in fields:
        return "an unnamed CPU"
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def versions(options: Namespace, case: Case) -> dict[str, str]:
    """Returns the version of each program that was timed in this case, if that program can tell it."""
    timed = {name.split()[0] for name in case}
    found = {}
    if "Hemera" in timed:
        found["Hemera"] = output_of(options.hemera, "--version").split()[-1]
    if "Sherpa" in timed:
        found["Sherpa"] = metadata.version(sherpa.PACKAGE)
    if timed & {"Fortran", "MadEvent"}:
        home = Path(output_of(options.madgraph, "home").strip())
        found["MadGraph"] = dict(re.findall(r"(\w+) *= *(\S+)", (home / "VERSION").read_text()))["version"]
        found["gfortran"] = output_of("gfortran", "-dumpfullversion").strip()
    if "RooFit" in timed:
        found["ROOT"] = importlib.import_module("ROOT").__version__
    return found | {name: metadata.version(name) for name in ("pyamplicol", "iminuit") if name in timed}

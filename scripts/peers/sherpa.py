"""Times Sherpa, with Comix and its default training, on an electron pair with jets."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from peers.madevent import pdf_folder
from peers.results import Sample
from peers.running import CACHE, children_seconds, notice

PACKAGE = "sherpa-mc"
PROTON, JET, ELECTRON = 2212, 93, 11
# The share of the cross section that may lie above the ceiling. This is Hemera's default.
OVERWEIGHT_SHARE = 0.005

# These are the values of MadGraph's sm model. A massive b quark is neither a jet nor a part of the proton.
MODEL = {
    "EW_SCHEME": "Gmu",
    "GF": 1.16639e-5,
    "WIDTH_SCHEME": "Fixed",
    "PARTICLE_DATA": {
        5: {"Mass": 4.7, "Massive": True},
        23: {"Mass": 91.188, "Width": 2.441404},
        24: {"Mass": 80.419, "Width": 2.0476},
    },
}
HARD_PROCESS_ONLY = {
    **dict.fromkeys(("SHOWER_GENERATOR", "MI_HANDLER", "FRAGMENTATION"), "None"),
    "BEAM_REMNANTS": False,
    "ME_QED": {"ENABLED": False},
}


def is_installed() -> bool:
    found = any(metadata.distributions(name=PACKAGE))
    if not found:
        notice(f"Skipping Sherpa: Python has no package {PACKAGE}")
    return found


def selectors(entry: dict[str, Any]) -> list[list[object]]:
    cuts = entry["cuts"]
    return [
        ["PT", JET, cuts["ptj"], entry["sqrt_s"]],
        ["Y", JET, -cuts["etaj"], cuts["etaj"]],
        ["DR", JET, JET, cuts["drjj"], 1000],
        ["Mass", ELECTRON, -ELECTRON, cuts["mmll"], cuts["mmllmax"]],
    ]


def card_of(entry: dict[str, Any]) -> str:
    """Returns Sherpa's card as JSON, which is also YAML."""
    jets = entry["process"].split().count("j")
    process = f"{JET} {JET} -> {ELECTRON} {-ELECTRON}" + f" {JET}" * jets
    collider = {"BEAMS": PROTON, "BEAM_ENERGIES": entry["sqrt_s"] / 2, "SCALES": f"VAR{{{entry['scale'] ** 2}}}"}
    for prefix in ("PDF", "MPI_PDF"):
        collider |= {f"{prefix}_LIBRARY": "LHAPDFSherpa", f"{prefix}_SET": entry["pdf"]}
    generation = {
        "PROCESSES": [{process: {"Order": {"EW": 2, "QCD": jets}, "Max_Epsilon": OVERWEIGHT_SHARE}}],
        "SELECTORS": selectors(entry),
        "ME_GENERATORS": ["Comix"],
        "EVENT_GENERATION_MODE": "PartiallyUnweighted",
        "RANDOM_SEED": 1,
    }
    return json.dumps(generation | collider | MODEL | HARD_PROCESS_ONLY, indent=1)


def installed(path: str) -> str:
    return str(metadata.distribution(PACKAGE).locate_file(path))


def run(folder: Path, pdf: str, limit: int, stage: str, *flags: object) -> tuple[float, str | None]:
    """Returns the CPU seconds of one stage, and what it printed. That is None if it was stopped at `limit` seconds."""
    environment = {
        "SHERPA_SHARE_PATH": installed("share/SHERPA-MC"),
        "SHERPA_INCLUDE_PATH": installed("include/SHERPA-MC"),
        "SHERPA_LIBRARY_PATH": installed("lib64/SHERPA-MC"),
        "LHAPDF_DATA_PATH": f"{pdf_folder(pdf)}:{installed('share/SHERPA-MC')}",
    }
    log, start = folder / f"{stage}.log", children_seconds()
    with log.open("w") as output:
        status = subprocess.call(
            [installed("bin/Sherpa"), *map(str, flags)],
            cwd=folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
        )
    if status not in (0, -signal.SIGKILL):
        raise SystemExit(f"Sherpa failed: see {log}")
    return children_seconds() - start, None if status else re.sub(r"\x1b\[[\d;]*m", "", log.read_text())


def sample(entry: dict[str, Any], events: int, limit: int) -> Sample:
    """Times the training and the generation. If either is stopped, there are no events and the time is a lower bound.

    The stage that finds the subprocesses is not counted, just as MadEvent's code generation is not.
    """
    folder = CACHE / "sherpa" / entry["name"]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "Sherpa.yaml").write_text(card_of(entry))
    stage = partial(run, folder, entry["pdf"], limit)
    stage("subprocesses", "-I")
    training, printed = stage("training", "-e", 0)
    generating = 0.0
    if printed is not None:
        generating, printed = stage("generation", "-e", events, "EVENT_OUTPUT: LHEF[events]")
    times = {"seconds": training + generating, "training_seconds": training}
    if printed is None:
        return times | {"events": 0}
    total = re.findall(r"^2_\S+ : (\S+) pb \+- \( (\S+) pb", printed, re.MULTILINE)
    if not total:
        raise SystemExit(f"Sherpa printed no cross section: see {folder / 'generation.log'}")
    return times | {"events": events, "sigma_pb": float(total[0][0]), "error_pb": float(total[0][1])}

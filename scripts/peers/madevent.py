"""Times MadEvent on an entry of tests/data/cross_sections.json or jet_tails.json, or on a merged sample."""

import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Any

from peers import merging
from peers.results import Sample
from peers.running import CACHE, ROOT, children_seconds, output_of

LHAPDF_ID = 247000
PDF = "NNPDF23_lo_as_0130_qed"

# MadEvent compiles in every run, even in a used folder, and always through make.
# A recent libgfortran refuses one of its formats without -std=legacy.
TIMED_MAKE = """\
#!/bin/sh
FC="gfortran -std=legacy" INSIDE_MAKE=1 {make} "$@"
status=$?
[ -n "$INSIDE_MAKE" ] || times >>{log}
exit $status
"""


def run_card(entry: dict[str, Any]) -> dict[str, object]:
    return {
        "bwcutoff": entry["bwcutoff"],
        **dict.fromkeys(("ebeam1", "ebeam2"), entry["sqrt_s"] / 2),
        **dict.fromkeys(("fixed_ren_scale", "fixed_fac_scale"), True),
        **dict.fromkeys(("scale", "dsqrt_q2fact1", "dsqrt_q2fact2"), entry["scale"]),
        **entry["cuts"],
    }


def pdf_folder(name: str) -> Path:
    """Copies Hemera's PDF set into a folder with the index that LHAPDF needs, and returns that folder."""
    folder = CACHE / "pdf"
    shutil.copytree(ROOT / "data/pdf" / name, folder / name, dirs_exist_ok=True)
    (folder / "pdfsets.index").write_text(f"{LHAPDF_ID} {name} 1\n")
    return folder


def run(madgraph: Path, folder: Path, lines: list[str], environment: dict[str, str] | None = None) -> str:
    (folder / "script").write_text("\n".join(lines) + "\n")
    return output_of(madgraph, "run", "script", folder=folder, environment=environment)


def generated(madgraph: Path, folder: Path, commands: list[str]) -> Path:
    if not (folder / "out/bin/generate_events").exists():
        folder.mkdir(parents=True, exist_ok=True)
        run(madgraph, folder, [*commands, "output madevent out -f -nojpeg"])
    return folder


def sample(madgraph: Path, entry: dict[str, Any], events: int) -> Sample:
    folder = generated(madgraph, CACHE / "madevent" / entry["name"], [f"generate {entry['process']}"])
    return timed_launch(madgraph, folder, run_card(entry), events)


def merged_sample(madgraph: Path, jets: int, events: int) -> Sample:
    folder = CACHE / "madevent" / f"merged_{jets}"
    generated(madgraph, folder, [merging.model_for_madevent(madgraph, folder), *merging.commands(jets)])
    return timed_launch(madgraph, folder, merging.SETTINGS, events)


def timed_launch(madgraph: Path, folder: Path, settings: dict[str, object], events: int) -> Sample:
    common = {"nevents": events, "iseed": 1, "use_syst": False, "pdlabel": "lhapdf", "lhaid": LHAPDF_ID}
    launch = ["launch out", "done", "set no_parton_cut"]
    launch += [f"set run_card {key} {value}" for key, value in (common | settings).items()]
    with tempfile.TemporaryDirectory() as tools:
        make, log = Path(tools) / "make", Path(tools) / "times"
        make.write_text(TIMED_MAKE.format(make=shlex.quote(str(shutil.which("make"))), log=shlex.quote(str(log))))
        make.chmod(0o755)
        environment = {"PATH": f"{tools}:{os.environ['PATH']}", "LHAPDF_DATA_PATH": str(pdf_folder(PDF))}
        start = children_seconds()
        printed = run(madgraph, folder, [*launch, "done"], environment)
        seconds = children_seconds() - start
        (folder / "log").write_text(printed)
        summary = re.search(r"Cross-section :\s+(\S+) \+- (\S+) pb\s+Nb of events :\s+(\d+)", printed)
        if summary is None:
            raise SystemExit(f"MadEvent made no events: see {folder / 'log'}")
        compiling = sum(60 * int(m) + float(s) for m, s in re.findall(r"(\d+)m([\d.]+)s", log.read_text()))
    return {
        "events": int(summary[3]),
        "seconds": seconds - compiling,
        "compile_seconds": compiling,
        "sigma_pb": float(summary[1]),
        "error_pb": float(summary[2]),
    }

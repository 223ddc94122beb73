"""Times the standalone programs of madgraph4gpu."""

import re
from functools import partial
from pathlib import Path

from peers.results import Sample
from peers.running import Timer, notice, output_of

VECTOR_NAMES = {4: "avx2", 8: "512z"}
# Each process's folder, and the blocks of 32 events that keep cudacpp busy for about a second.
FOLDERS = {
    "e+ e- > mu+ mu-": ("ee_mumu", 16384),
    "g g > t t~": ("gg_tt", 4096),
    "g g > t t~ g": ("gg_ttg", 1024),
    "g g > t t~ g g": ("gg_ttgg", 128),
    "g g > t t~ g g g": ("gg_ttggg", 8),
}


def rate(program: Path, blocks: int) -> Sample:
    # The program reads its parameter card by a path that starts in the folder of its sources.
    printed = output_of(program, "-p", blocks, 32, 2, folder=program.parents[1])
    found = re.search(r"EvtsPerSec\[MECalcOnly\].*= \( (\S+)", printed)
    if found is None:
        raise SystemExit(f"{program} printed no rate")
    return {"rate": float(found[1])}


def timers(copy: Path, process: str, vector_width: int) -> dict[str, Timer]:
    if process not in FOLDERS:
        return {}
    folder, blocks = FOLDERS[process]
    pattern = f"{folder}.sa/SubProcesses/P1*/build.{VECTOR_NAMES[vector_width]}_d_*/check_cpp.exe"
    # A folder's name ends with the options of its build, such as inl1_hrd1.
    found: dict[str, Timer] = {
        f"cudacpp {program.parent.name.split('_d_')[1]}": partial(rate, program, blocks)
        for program in sorted(copy.glob(pattern))
    }
    if not found:
        notice(f"Skipping cudacpp: {copy} has no {pattern}")
    return found

"""Times matrix elements in Hemera and its peers, in turn, on one core, and prints the ratios of the best rates.

    scripts/compare_speed.py --fortran COMMAND --cudacpp FOLDER

COMMAND is given a process as its last argument, and prints the matrix elements a second of MadGraph's Fortran.
FOLDER holds madgraph4gpu's ee_mumu.sa, gg_tt.sa, gg_ttg.sa, gg_ttgg.sa and gg_ttggg.sa, each with a built
double-precision check_cpp.exe in a build.avx2_* or build.512z_* folder.
"""

import argparse
import json
import re
import shlex
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

VECTOR_NAMES = {4: "avx2", 8: "512z"}
# Each process's folder, and the blocks of 32 events that keep cudacpp busy for about a second.
IN_CUDACPP = {
    "e+ e- > mu+ mu-": ("ee_mumu", 16384),
    "g g > t t~": ("gg_tt", 4096),
    "g g > t t~ g": ("gg_ttg", 1024),
    "g g > t t~ g g": ("gg_ttgg", 128),
    "g g > t t~ g g g": ("gg_ttggg", 8),
}
PROCESSES = [
    *IN_CUDACPP,
    "u u~ > e+ e- g g",
    "u d > u d ta+ ta- QCD=0",
    "g g > g g g",
    "g g > t t~, (t > b w+, w+ > e+ ve), (t~ > b~ w-, w- > mu- vm~)",
]
Timer = Callable[[], float]


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def cudacpp_rate(program: Path, blocks: int) -> float:
    found = re.search(r"EvtsPerSec\[MECalcOnly\].*= \( (\S+)", output_of(program, "-p", blocks, 32, 2))
    if found is None:
        raise SystemExit(f"{program} printed no rate")
    return float(found[1])


def hemera_rate(options: argparse.Namespace, process: str, widths: str, precision: str = "double") -> float:
    flags = ["--widths", widths, "--precision", precision, "--vector-width", options.vector_width]
    flags += ["--threads", 1, "--backend", "cpu", "--seconds", options.seconds, "--json"]
    return float(json.loads(output_of(options.hemera, "bench", process, *flags))["me_per_second"])


def peers_for(options: argparse.Namespace, process: str) -> dict[str, Timer]:
    peers: dict[str, Timer] = {}
    if options.fortran:
        peers["Fortran"] = lambda: float(output_of(*shlex.split(options.fortran), process))
    if options.cudacpp and process in IN_CUDACPP:
        folder, blocks = IN_CUDACPP[process]
        pattern = f"{folder}.sa/SubProcesses/P1*/build.{VECTOR_NAMES[options.vector_width]}_d_*/check_cpp.exe"
        for program in options.cudacpp.glob(pattern):
            peers["cudacpp"] = partial(cudacpp_rate, program, blocks)
    return peers


def row_for(options: argparse.Namespace, process: str) -> list[str]:
    timers: dict[str, Timer] = {widths: partial(hemera_rate, options, process, widths) for widths in ("all", "stable")}
    timers["float"] = partial(hemera_rate, options, process, "stable", "float")
    timers |= peers_for(options, process)
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(options.rounds)]
    best = {name: max(rates[name] for rates in rounds) for name in timers}
    ratios = [
        f"{best['all'] / best[peer]:.3g}; {best['stable'] / best[peer]:.3g}" if peer in best else ""
        for peer in ("Fortran", "cudacpp")
    ]
    return [
        f"`{process}`",
        f"{best['all']:.2e}; {best['stable']:.2e}",
        *ratios,
        f"{best['float'] / best['stable']:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("processes", nargs="*", default=PROCESSES)
    parser.add_argument("--fortran", metavar="COMMAND")
    parser.add_argument("--cudacpp", type=Path, metavar="FOLDER")
    parser.add_argument("--hemera", type=Path, default=Path("build/bin/hemera"))
    parser.add_argument("--vector-width", type=int, choices=VECTOR_NAMES, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.5)
    options = parser.parse_args()
    print(
        "| Process | Rate: `all`; `stable` | Over Fortran | Over cudacpp | Float over double |\n|---|---|---|---|---|"
    )
    for process in options.processes:
        print("|", " | ".join(row_for(options, process)), "|", flush=True)


if __name__ == "__main__":
    main()

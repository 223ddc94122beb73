#!/usr/bin/env python3
"""Times Hemera and its peers in turn on one core, and prints Markdown tables. An absent peer is skipped.

    scripts/compare_peers.py --madgraph PROGRAM --cudacpp FOLDER --momemta PROGRAM --json speed.json
    scripts/compare_peers.py amplitudes --processes "g g > t t~" --json more.json
    scripts/compare_peers.py events --generators Sherpa --json sherpa.json
    scripts/compare_peers.py tracks --patatrack PROGRAM --json tracks.json
    scripts/compare_peers.py --stored speed.json more.json sherpa.json --plot speed.svg

amplitudes  matrix elements a second, against MadGraph's Fortran, cudacpp and pyamplicol
events      unweighted events a CPU second, against MadEvent and Sherpa
weights     seconds for a weight, against MoMEMta
fits        seconds for a fit, against iminuit and RooFit
analysis    seconds for a peak on a background, with MINOS, a profile and toys, against RooFit
tracks      seconds for an event's pixel tracks, against Patatrack

peers/requirements.txt lists the Python packages. Generated code is kept in ~/.cache/hemera-peers.
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from peers import amplitudes, analysis, events, fits, machine, plot, tables, tracks, weights
from peers.results import Results, merged
from peers.running import ALL_CORES, ROOT, notice

PARTS = {
    "amplitudes": amplitudes.measure,
    "events": events.measure,
    "weights": weights.measure,
    "fits": fits.measure,
    "analysis": analysis.measure,
    "tracks": tracks.measure,
}


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).absolute()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")

    add = parser.add_argument_group("programs").add_argument
    add("--hemera", type=Path, default=ROOT / "build/bin/hemera", metavar="PROGRAM")
    add(
        "--madgraph",
        type=existing,
        metavar="PROGRAM",
        help="one whose `home` prints MadGraph's folder, `run SCRIPT` runs MadGraph with LHAPDF on one core, "
        "and `speed PROCESS` prints the matrix elements a second of its Fortran",
    )
    add(
        "--cudacpp",
        type=existing,
        metavar="FOLDER",
        help="holds madgraph4gpu's ee_mumu.sa and gg_tt.sa to gg_ttggg.sa, each with a double-precision "
        "check_cpp.exe in a build.avx2_* or build.512z_* folder",
    )
    add(
        "--momemta",
        type=existing,
        metavar="PROGRAM",
        help="one that weighs the events of a CSV file with MoMEMta's tt_fullyleptonic.lua, "
        "and prints a line for each that ends with its CPU seconds",
    )
    add("--patatrack", type=existing, metavar="PROGRAM", help="the program `serial` of pixeltrack-standalone")
    add("--patatrack-data", type=existing, metavar="FOLDER", help="its events and conditions (default: data beside it)")

    add = parser.add_argument_group("timing").add_argument
    add("--processes", nargs="+", metavar="PROCESS", help=f"any for amplitudes; events has {list(events.CASES)}")
    add("--rounds", type=positive, default=3, metavar="N")
    add("--core", type=int, choices=sorted(ALL_CORES), default=min(ALL_CORES), metavar="N")
    add("--vector-width", type=int, choices=(4, 8), default=4, help="of Hemera and cudacpp, in doubles (default: 4)")
    add("--seconds", type=float, default=0.5, help="of Hemera and pyamplicol in a round of amplitudes")
    add("--events", type=positive, metavar="N", help="Hemera's (default: 100000, and 500000 for p p > t t~ j)")
    add("--generators", nargs="+", choices=events.GENERATORS, default=events.GENERATORS, help="default: all")
    add(
        "--peer-events",
        "--madevent-events",
        type=positive,
        default=10_000,
        metavar="N",
        help="MadEvent's and Sherpa's (default: 10000)",
    )
    add(
        "--peer-rounds",
        "--madevent-rounds",
        type=positive,
        default=1,
        metavar="N",
        help="MadEvent's and Sherpa's (default: 1)",
    )
    add(
        "--sherpa-limit",
        type=positive,
        default=1500,
        metavar="SECONDS",
        help="the CPU time after which Sherpa's training or generation is stopped (default: 1500)",
    )
    add("--tracked-events", type=positive, default=200, metavar="N", help="in a round of tracks (default: 200)")
    add("--steps", nargs="+", choices=analysis.CASES, default=analysis.CASES, help="of analysis (default: all)")
    add("--toys", type=positive, default=1000, metavar="N", help="of analysis, in a single round (default: 1000)")
    add("--peer-toys", type=positive, default=10, metavar="N", help="RooFit's, whose time is scaled up (default: 10)")
    add("--scaling", action="store_true", help="also time weights and fits on two threads and two ranks")
    add("--fit-sizes", action="store_true", help="also time Hemera's fits of 2^21 to 2^24 events")
    add("--fit-backends", nargs="+", choices=("opencl", "cuda"), default=[], help="also time fits on these")

    add = parser.add_argument_group("files").add_argument
    add("--stored", nargs="+", type=existing, metavar="FILE", help="time nothing, and merge these JSON files")
    add("--json", type=Path, metavar="FILE", help="write every timing")
    add("--plot", type=Path, metavar="FILE", help="draw the ratios, as SVG")

    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}: choose from {', '.join(PARTS)}")
    return options


def chosen_cases(options: argparse.Namespace) -> Iterator[tuple[str, str]]:
    names = {
        "amplitudes": options.processes or amplitudes.CASES,
        "events": [process for process in events.CASES if process in (options.processes or events.CASES)],
        "weights": weights.CASES,
        "fits": fits.ALL_SIZES if options.fit_sizes else fits.CASES,
        "analysis": options.steps,
        "tracks": tracks.CASES,
    }
    for part in options.parts or PARTS:
        if not names[part]:
            notice(f"Skipping {part}: it has none of the processes")
        yield from ((part, name) for name in names[part])


def timed(options: argparse.Namespace) -> Results:
    os.sched_setaffinity(0, {options.core})
    results = Results(machine.cpu_model(), options.vector_width)
    for part, name in chosen_cases(options):
        notice(f"Timing {part}: {name}")
        case = results.parts.setdefault(part, {})[name] = PARTS[part](options, name)
        results.versions |= machine.versions(options, case)
        # A later failure should not cost the minutes spent so far.
        if options.json:
            results.save(options.json)
    return results


def main() -> None:
    options = parse_options()
    results = merged(options.stored) if options.stored else timed(options)
    print(tables.markdown(results), flush=True)
    if options.json:
        results.save(options.json)
    if options.plot:
        plot.draw(results, options.plot)


if __name__ == "__main__":
    main()

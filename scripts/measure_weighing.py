#!/usr/bin/env python3
"""Times the reference weights at 1% on one thread, two threads and two ranks, and in MoMEMta, in turn.

The peer is a program that takes the CSV file, weighs its events with MoMEMta's tt_fullyleptonic.lua, and ends each
line of its output with one event's CPU seconds.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CARD = ROOT / "examples/weigh/ttbar_reference.toml"
EVENTS = ROOT / "tests/data/ttbar_weights.csv"
COPIES = 100


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def seconds_an_event(*launch: object, events: Path, threads: int) -> float:
    flags = ["--accuracy", 0.01, "--backend", "cpu", "--threads", threads, "-o", events.with_name("weights.csv")]
    result = json.loads(output_of(*launch, "weigh", CARD, events, *flags, "--json"))
    return float(result["weighing_seconds"] / result["entries"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--hemera", type=Path, default=ROOT / "build/bin/hemera")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    header, *rows = EVENTS.read_text().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        events = Path(folder) / "events.csv"
        events.write_text(header + "".join(rows) * COPIES)
        for _ in range(options.rounds):
            one = seconds_an_event(options.hemera, events=events, threads=1)
            threads = seconds_an_event(options.hemera, events=events, threads=2)
            ranks = seconds_an_event("mpirun", "-n", 2, options.hemera, events=events, threads=1)
            line = f"{1e3 * one:.1f} ms an event; two threads {one / threads:.2f}, two ranks {one / ranks:.2f}"
            if options.peer:
                peer = statistics.mean(float(row.split()[-1]) for row in output_of(options.peer, EVENTS).splitlines())
                line += f"; MoMEMta {peer:.2f} s, ratio {peer / one:.0f}"
            print(line, flush=True)


if __name__ == "__main__":
    main()

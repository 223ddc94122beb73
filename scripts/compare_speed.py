"""Times g g > t t~ + 0..3 gluons in Hemera and in cudacpp, in turn, on one core, and prints the best rates.

    scripts/compare_speed.py --cudacpp FOLDER

FOLDER holds madgraph4gpu's gg_tt.sa, gg_ttg.sa, gg_ttgg.sa and gg_ttggg.sa, each with a built double-precision
check_cpp.exe in a build.avx2_* or build.512z_* folder.
"""

import argparse
import json
import re
import subprocess
from pathlib import Path

VECTOR_WIDTHS = {"avx2": 4, "512z": 8}
# Blocks of 32 events that keep cudacpp busy for about a second, by number of gluons.
BLOCKS = [4096, 1024, 128, 8]


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def cudacpp_rate(program: Path, gluons: int) -> float:
    found = re.search(r"EvtsPerSec\[MECalcOnly\].*= \( (\S+)", output_of(program, "-p", BLOCKS[gluons], 32, 2))
    if found is None:
        raise SystemExit(f"{program} printed no rate")
    return float(found[1])


def hemera_rate(program: Path, gluons: int, width: int) -> float:
    flags = ["--widths", "all", "--threads", 1, "--vector-width", width, "--seconds", 1, "--json"]
    return float(json.loads(output_of(program, "bench", "g g > t t~" + " g" * gluons, *flags))["me_per_second"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cudacpp", type=Path, required=True)
    parser.add_argument("--hemera", type=Path, default=Path("build/bin/hemera"))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Vectors | Gluons | Hemera | cudacpp | Ratio |\n|---|---|---|---|---|")
    for name, width in VECTOR_WIDTHS.items():
        for gluons in range(len(BLOCKS)):
            for peer in options.cudacpp.glob(f"gg_tt{'g' * gluons}.sa/SubProcesses/P1*/build.{name}_d_*/check_cpp.exe"):
                rounds = [
                    (hemera_rate(options.hemera, gluons, width), cudacpp_rate(peer, gluons))
                    for _ in range(options.rounds)
                ]
                ours, theirs = map(max, zip(*rounds, strict=True))
                print(f"| {name} | {gluons} | {ours:.3g} | {theirs:.3g} | {ours / theirs:.1f} |", flush=True)


if __name__ == "__main__":
    main()

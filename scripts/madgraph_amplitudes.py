"""Writes MadGraph's |M|^2 for a process at random points, in the form of tests/data/amplitudes.

    scripts/madgraph_amplitudes.py --madgraph mg5_aMC "u u~ > w+ w- a" > tests/data/more_amplitudes/NAME.json

Needs MadGraph5_aMC@NLO, gfortran and make. The parameters are the model's defaults.
"""

import argparse
import json
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

CARDS = {"sm": "../cards/sm.dat", "sm-full": "../cards/sm_full.dat"}

# Takes its points from MadGraph's own RAMBO, and prints each as E, px, py, pz of every leg and then |M|^2.
DRIVER = """\
      program driver
      implicit none
      real*8 zero
      parameter (zero=0d0)
      include "coupl.inc"
      include "nexternal.inc"
      real*8 pmass(nexternal), p(0:3,nexternal), me, energy
      integer i
      call setpara('param_card.dat')
      include "pmass.inc"
      do i = 1, 6
        energy = sum(pmass) + 150d0*i
        if (nincoming .eq. 1) energy = pmass(1)
        call get_momenta(energy, pmass, p)
        call smatrix(p, me)
        write(*,'(a,100es26.17e3)') 'point', p, me
      enddo
      end
"""


def run(command: list[str], folder: Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def evaluate(madgraph: list[str], model: str, process: str, folder: Path) -> list[dict[str, object]]:
    (folder / "script").write_text(f"import model {model}\ngenerate {process}\noutput standalone out -f\n")
    run([*madgraph, "script"], folder)
    run(["make"], folder / "out/Source")
    (source,) = (folder / "out/SubProcesses").glob("P1_*")
    check = (source / "check_sa.f").read_text()
    helpers = re.search(r"^\s+(double precision function dot|subroutine get_momenta)", check, re.I | re.M)
    if helpers is None:
        raise SystemExit("check_sa.f has no GET_MOMENTA: this version of MadGraph is not supported")
    (source / "driver.f").write_text(DRIVER + check[helpers.start() :])
    libraries = ["-L../../lib", "-ldhelas", "-lmodel"]
    run(["gfortran", "-w", "-ffixed-line-length-132", "driver.f", "matrix.f", *libraries, "-o", "driver"], source)
    points: list[dict[str, object]] = []
    for line in run(["./driver"], source).splitlines():
        if line.startswith("point"):
            *components, me2 = map(float, line.split()[1:])
            points.append({"momenta": [components[i : i + 4] for i in range(0, len(components), 4)], "me2": me2})
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("process")
    parser.add_argument("--model", choices=CARDS, default="sm")
    parser.add_argument("--madgraph", default="mg5_aMC", help="the command that runs a MadGraph script")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        points = evaluate(shlex.split(options.madgraph), options.model, options.process, Path(folder))
    header = {"process": options.process, "model": options.model, "param_card": CARDS[options.model]}
    print(json.dumps({**header, "points": points}))


if __name__ == "__main__":
    main()

"""Writes MadGraph's |M|^2 for a process at random points, in the form of tests/data/amplitudes.

    scripts/madgraph_amplitudes.py --madgraph mg5_aMC "u u~ > w+ w- a" > tests/data/more_amplitudes/NAME.json
    scripts/madgraph_amplitudes.py --ufo FOLDER --restrict massless --set cG=1.5 --points 4 "g g > g g NP=1"

Needs MadGraph5_aMC@NLO, gfortran and make. With --ufo, the form is that of tests/data/ufo_amplitudes. A parameter
then has the value of --set, or else of the restriction card, or else of parameters.py, in full precision. MadGraph
itself would round these, and the numbers in formulas, to 7 digits, and would prefer paramcard_NAME.dat to
restrict_NAME.dat.

MadGraph merges couplings that are equal at the restriction card's values, and --set does not part them again. Where a
card gives several parameters one value, as 9.999999e-1, change them with --restrict full.

A UFO model is Python code, which this script runs. It works on a copy, and leaves the folder as it is.
"""

import argparse
import json
import math
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CARDS = {"sm": "../cards/sm.dat", "sm-full": "../cards/sm_full.dat"}

# This Fortran program takes its points from MadGraph's own RAMBO. For each point it prints E, px, py and pz of every
# leg, and then |M|^2.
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
      do i = 1, {points}
        energy = sum(pmass) + 150d0*i
        if (nincoming .eq. 1) energy = pmass(1)
        call get_momenta(energy, pmass, p)
        call smatrix(p, me)
        write(*,'(a,100es26.17e3)') 'point', p, me
      enddo
      end
"""

LIST_PARAMETERS = """\
import importlib, json, sys, types
# Some models import their own files as a package, and others by plain names.
sys.modules["ufo"] = types.ModuleType("ufo")
sys.modules["ufo"].__path__ = ["."]
parameters = importlib.import_module("ufo.parameters")
external = [p for p in parameters.all_parameters if p.nature == "external"]
print(json.dumps([[p.name, p.lhablock, p.lhacode, complex(p.value).real] for p in external]))
"""

# A restriction card holds these values for a parameter that is 0 or 1 and must stay free.
STAND_INS = {0.000001e-99: 0.0, 9.999999e-1: 1.0}

# MadGraph's Fortran reads this many characters of a value, and drops the rest silently.
VALUE_WIDTH = 20

Key = tuple[str, tuple[int, ...]]  # a block in lower case, and the indices in it


def run(command: list[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{shlex.join(command)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout + done.stderr


def card_entries(lines: list[str]) -> dict[Key, tuple[int, str]]:
    """The line number and the value's text of each entry of an SLHA card, without branching ratios."""
    entries: dict[Key, tuple[int, str]] = {}
    block = None
    for number, line in enumerate(lines):
        match line.partition("#")[0].lower().split():
            case ["block", name, *_]:
                block = None if name == "qnumbers" or name.endswith("info") else name
            case ["decay", code, value]:
                block = None
                entries["decay", (int(code),)] = number, value
            case [*codes, value] if block:
                entries[block, tuple(map(int, codes))] = number, value
    return entries


def card_number(value: float) -> str:
    texts = [repr(value), *(f"{value:.{digits}e}" for digits in (14, 13, 12))]
    return next(text for text in texts if len(text) <= VALUE_WIDTH)


def split_long_numbers(file: Path) -> None:
    """Writes each long number in a file's formulas as a sum of short ones, as MadGraph rounds a number to 7 digits."""

    def split(number: re.Match[str]) -> str:
        rest = float(number[0])
        terms: list[str] = []
        while rest and len(terms) < 3:
            terms.append(f"{rest:+e}")
            rest -= float(terms[-1])
        return f"({''.join(terms)[1:]})" if len(terms) > 1 else number[0]

    def rewrite(formula: re.Match[str]) -> str:
        return re.sub(r"(?<![\w.])(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?(?![\w.])", split, formula[0])

    file.write_text(re.sub(r"""\bvalue\s*=\s*('[^']*'|"[^"]*")""", rewrite, file.read_text("latin-1")), "latin-1")


def write_values(card: Path, model: Path, restrict: str | None, changes: dict[str, float]) -> None:
    """Rewrites MadGraph's parameter card with the model's values in full precision, and with the changes."""
    listing = json.loads(run([sys.executable, "-W", "ignore", "-c", LIST_PARAMETERS], model).splitlines()[-1])
    keys: dict[str, Key] = {name: (block.lower(), tuple(codes)) for name, block, codes, _ in listing}
    values: dict[Key, float] = {keys[name]: value for name, _, _, value in listing}
    restriction = model / f"restrict_{restrict or 'default'}.dat"
    if restrict != "full" and restriction.exists():
        for key, (_, text) in card_entries(restriction.read_text().splitlines()).items():
            if key in values:
                value = float("nan" if text == "auto" else text.replace("d", "e"))
                values[key] = STAND_INS.get(value, value)
    lines = card.read_text().splitlines()
    entries = card_entries(lines)
    free = (card.parent / "ident_card.dat").read_text().lower().split()
    for name, value in changes.items():
        if name not in keys:
            raise SystemExit(f"the model has no external parameter {name}")
        if not {name.lower(), f"mdl_{name.lower()}"}.intersection(free):
            raise SystemExit(f"the restriction fixes {name}")
        if "set of param" in lines[entries[keys[name]][0]]:
            raise SystemExit(f"the restriction ties {name} to other parameters of the same value")
        values[keys[name]] = value
    for name, key in keys.items():
        if math.isnan(values[key]):
            raise SystemExit(f"the width {name} is 'auto': give it a value with --set")
        if key in entries:
            block, codes = key
            words = ["DECAY" if block == "decay" else "", *map(str, codes), card_number(values[key]), "#", name]
            lines[entries[key][0]] = " ".join(words)
    card.write_text("\n".join(lines) + "\n")


def generate(madgraph: list[str], commands: list[str], process: str, folder: Path) -> Path:
    """Writes the Fortran for a process after the commands that load its model, and returns the folder with it."""
    # MadGraph asks before it accepts overlapping polarisations, as in z{T} z. It ignores an answer to no question.
    answer = ["yes"] if "{" in process else []
    lines = [*commands, f"generate {process}", *answer, "output standalone out -f"]
    (folder / "script").write_text("\n".join(lines) + "\n")
    log = run([*madgraph, "script"], folder)
    sources = list((folder / "out/SubProcesses").glob("P*_*/matrix.f"))
    if len(sources) != 1 or not (folder / "out/Cards/param_card.dat").exists():
        raise SystemExit(f"MadGraph did not write exactly one subprocess:\n{log[-2000:]}")
    return sources[0].parent


def evaluate(source: Path, count: int) -> list[dict[str, object]]:
    run(["make"], source / "../../Source")
    check = (source / "check_sa.f").read_text()
    helpers = re.search(r"^\s+(double precision function dot|subroutine get_momenta)", check, re.I | re.M)
    if helpers is None:
        raise SystemExit("check_sa.f has no GET_MOMENTA: this version of MadGraph is not supported")
    (source / "driver.f").write_text(DRIVER.format(points=count) + check[helpers.start() :])
    libraries = ["-L../../lib", "-ldhelas", "-lmodel"]
    run(["gfortran", "-w", "-ffixed-line-length-132", "driver.f", "matrix.f", *libraries, "-o", "driver"], source)
    output = run(["./driver"], source)
    points: list[dict[str, object]] = []
    for line in output.splitlines():
        if line.startswith("point"):
            *components, me2 = map(float, line.split()[1:])
            if math.isfinite(me2):
                points.append({"momenta": [components[i : i + 4] for i in range(0, len(components), 4)], "me2": me2})
    if len(points) != count:
        raise SystemExit(f"MadGraph gave {len(points)} finite values for {count} points:\n{output[-2000:]}")
    return points


def assignment(text: str) -> tuple[str, float]:
    name, value = text.split("=")
    return name, float(value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("process")
    models = parser.add_mutually_exclusive_group()
    models.add_argument("--model", choices=CARDS, default="sm", help="one of MadGraph's own models")
    models.add_argument("--ufo", type=Path, metavar="FOLDER", help="a UFO model, for Python 2 or 3")
    parser.add_argument("--restrict", metavar="NAME", help="use restrict_NAME.dat, or no restriction for 'full'")
    parser.add_argument("--set", type=assignment, action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--complex-masses", action="store_true", help="use the complex-mass scheme")
    parser.add_argument("--points", type=int, default=6)
    parser.add_argument("--madgraph", default="mg5_aMC", help="the command that runs a MadGraph script")
    options = parser.parse_args()
    if not options.ufo and (options.restrict or options.set or options.complex_masses):
        parser.error("--restrict, --set and --complex-masses need --ufo")
    if options.ufo and not (options.ufo / "particles.py").exists():
        parser.error(f"{options.ufo} has no particles.py")
    if options.restrict not in (None, "full") and not (options.ufo / f"restrict_{options.restrict}.dat").exists():
        parser.error(f"{options.ufo} has no restrict_{options.restrict}.dat")

    madgraph = shlex.split(options.madgraph)
    record: dict[str, object] = {"process": options.process}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if options.ufo:
            name = options.ufo.resolve().name
            # MadGraph reads what follows a hyphen as the name of a restriction.
            model = folder / re.sub(r"\W", "_", name)
            shutil.copytree(options.ufo, model, ignore=shutil.ignore_patterns("*.pkl", "*.pyc", "__pycache__"))
            split_long_numbers(model / "parameters.py")
            split_long_numbers(model / "couplings.py")
            suffix = f"-{options.restrict}" if options.restrict else ""
            commands = [f"convert model {model}", f"import model {model}{suffix}"]
            if options.complex_masses:
                commands.insert(0, "set complex_mass_scheme True")
            source = generate(madgraph, commands, options.process, folder)
            card = folder / "out/Cards/param_card.dat"
            write_values(card, model, options.restrict, dict(options.set))
            record["model"] = name
            if options.restrict:
                record["restrict"] = options.restrict
            parameters = dict(options.set)
            if options.complex_masses:
                record["complex_mass_scheme"] = True
                # The scheme makes the W mass an input, which MadGraph has rounded.
                if w_mass := card_entries(card.read_text().splitlines()).get(("mass", (24,))):
                    parameters["MW"] = float(w_mass[1])
            record["parameters"] = parameters
        else:
            source = generate(madgraph, [f"import model {options.model}"], options.process, folder)
            record |= {"model": options.model, "param_card": CARDS[options.model]}
        record["points"] = evaluate(source, options.points)
    print(json.dumps(record))


if __name__ == "__main__":
    main()

"""The Drell-Yan sample with MLM merging, for which Hemera and MadEvent read the same commands.

The settings are those of CMS's example dyellell01234j_5f_LO_MLM (GitHub, cms-sw/genproductions), with Hemera's PDF.
"""

import re
import shutil
from pathlib import Path

from peers.running import output_of

# The greatest number of jets in each case.
CASES = {"Drell-Yan + 0-2 jets, MLM": 2, "Drell-Yan + 0-4 jets, MLM": 4}
MOST_JETS_FOR_MADEVENT = 2
RESTRICTION = "ckm_no_b_mass"
SETTINGS: dict[str, object] = {
    "ickkw": 1,
    "xqcut": 10,
    "auto_ptj_mjj": False,
    "pdfwgt": False,
    "maxjetflavor": 5,
    "asrwgtflavor": 5,
    "ptj": 0.01,
    "etaj": 5,
    "mmll": 50,
}


def commands(jets: int) -> list[str]:
    lines = ["define lp = e+ mu+ ta+", "define lm = e- mu- ta-", "generate p p > lp lm @0"]
    return lines + [f"add process p p > lp lm{' j' * count} @{count}" for count in range(1, jets + 1)]


def script_for_hemera(jets: int) -> str:
    lines = [f"import model sm-{RESTRICTION}", *commands(jets), "launch", "set no_parton_cut"]
    return "\n".join(lines + [f"set {key} {value}" for key, value in SETTINGS.items()]) + "\n"


def model_for_madevent(madgraph: Path, folder: Path) -> str:
    """Copies MadGraph's Standard Model into the folder, adds the restriction to it, and returns its `import` line."""
    model = folder / "sm"
    home = Path(output_of(madgraph, "home").strip())
    shutil.copytree(home / "models/sm", model, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.pkl"))
    with_mixing = (model / "restrict_ckm.dat").read_text()
    (model / f"restrict_{RESTRICTION}.dat").write_text(re.sub(r"\S+( +# (MB|ymb)\b)", r"0.0\1", with_mixing))
    return f"import model {model}-{RESTRICTION}"

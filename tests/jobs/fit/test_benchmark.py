"""The part `analysis` of scripts/compare_peers.py gives a ratio of speeds only if Hemera agrees with RooFit."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from roofitting import root

from support import HEMERA, ROOT, succeeds

COMPARE = [sys.executable, ROOT / "scripts/compare_peers.py"]


def test_the_table_has_a_ratio_for_each_card_and_says_what_was_scaled():
    own = {"toys": 1000, "valid_toys": 990, "values": 0.003, "errors": 0.004}
    case = {"RooFit": [{"seconds": 3000, "toys": 10}], "Hemera": [own | {"seconds": 100}]}
    case["Hemera, formulas"] = [own | {"seconds": 250}]
    stored = {"cpu": "a CPU", "vector_width": 4, "parts": {"analysis": {"toys": case}}}
    Path("stored.json").write_text(json.dumps(stored))
    table = succeeds(*COMPARE, "--stored", "stored.json")
    assert "| built in | 100 | 990 of 1000 | 3000 (scaled from 10 toys) | 30.0 | 0.0030 | 0.40% |" in table
    assert "| formulas | 250 | 990 of 1000 | 3000 (scaled from 10 toys) | 12.0 |" in table


@pytest.mark.long
def test_both_cards_agree_with_roofit_on_100_000_events():
    root()
    succeeds(*COMPARE, "analysis", "--hemera", HEMERA, "--rounds", 1, "--toys", 2, "--peer-toys", 1, "--json", "a.json")
    cases = json.loads(Path("a.json").read_text())["parts"]["analysis"]
    for timer in ("Hemera", "Hemera, formulas"):
        assert cases["fit and MINOS"][timer][0]["minos"] < 0.02
        assert cases["fit and profile"][timer][0]["profile"] < 0.02


@pytest.mark.long
def test_a_fit_that_disagrees_is_not_timed():
    root()
    Path("narrower").write_text(f'#!/bin/sh\nexec "{HEMERA}" "$@" --set "observables.x=[100, 150]"\n')
    Path("narrower").chmod(0o755)
    words = ["analysis", "--hemera", Path("narrower").absolute(), "--steps", "fit"]
    done = subprocess.run([*COMPARE, *words], capture_output=True, text=True)
    assert (done.returncode, "disagrees with RooFit in its values" in done.stderr) == (1, True), done.stderr

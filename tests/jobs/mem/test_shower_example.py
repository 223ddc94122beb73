"""The script examples/shower.py, which showers events and simulates a detector."""

import runpy
import sys

import numpy as np
import pytest

from support import ROOT, hemera, read_events, succeeds

SCRIPT = ROOT / "examples/shower.py"
pytest.importorskip("pythia8")
uproot = pytest.importorskip("uproot")


def test_the_chance_and_the_draw_of_tags_agree_with_plain_trials():
    script, random = runpy.run_path(str(SCRIPT)), np.random.default_rng(1)
    means, counted = np.array([3, 3, 1.29, 0, 3]), np.array([True] * 4 + [False])
    tags = random.normal(means, size=(400000, 5)) > script["TAG_CUT"]
    enough = tags[:, counted].sum(axis=1) >= 2
    assert script["chance_of_tags"](means[counted], 2) == pytest.approx(enough.mean(), abs=0.003)
    drawn = np.array([script["draw_tags"](means, counted, 2, random) for _ in range(4000)]) > script["TAG_CUT"]
    np.testing.assert_allclose(drawn.mean(axis=0), tags[enough].mean(axis=0), atol=0.025)


@pytest.mark.long
def test_the_tree_holds_selected_events_with_their_own_partons():
    hemera("generate", ROOT / "examples/tth-bb/tth.toml", "--events", 100, "-o", "events.lhe")
    succeeds(sys.executable, SCRIPT, "events.lhe", "tree.root", "--jets", 5, "--tags", 3, "--boost", 2)
    tree, generated = uproot.open("tree.root:Events").arrays(), read_events("events.lhe")
    assert len(tree) > 10
    for event in tree:
        hard = event.Jet_pt > 30
        assert sum(hard) >= 5 and sum(event.Jet_btag[hard]) >= 3 and event.Muon_pt[0] > 25
        [muon] = generated[event.event].outgoing(-13)
        assert event.Parton_pt[event.Parton_pdgId == -13][0] == pytest.approx(np.hypot(*muon[1:3]), rel=1e-3)

"""MadSpin's cards, and the lines of a command file that choose and edit them."""

import tomllib
from pathlib import Path

import pytest
from decaying import write_madspin

from support import DATA, TOY, assert_refused, hemera, read_events, run

SCRIPT = "define lep = e+ mu+\ngenerate e+ e- > w+ w-\noutput\nlaunch\nset nevents 20\n{}\n"
CARD = """# A card with all that only steers MadSpin itself.
import /some/where/unweighted_events.lhe.gz
set ms_dir ./grid
 set Nevents_for_max_weigth 250 # as MadSpin once spelt it
set max_weight_ps_point 400
set max_weight 1d-3
set max_running_process=1
set BW_cut 40
set seed 7
define lep = lep ta+
define nu = vl vl~; decay w+ > lep nu
decay z > undefined particles
launch
"""


def decays_of(*files, lines=""):
    Path("run.mg5").write_text(SCRIPT.format(lines))
    return tomllib.loads(hemera("generate", "run.mg5", *files, "-o", "events.lhe")["report"]["card"]).get("decays")


def test_a_card_has_its_toml_form():
    Path("decays.dat").write_text(CARD)
    assert decays_of("decays.dat") == {
        "chains": ["w+ > lep nu", "z > undefined particles"],
        "spinmode": "full",
        "bwcutoff": 40,
        "seed": 7,
        "define": {"lep": "lep ta+", "nu": "vl vl~"},
    }
    assert {event.pdg[4] for event in read_events("events.lhe")} == {-11, -13, -15}


def test_a_card_is_found_in_any_place():
    card, parameters = write_madspin("decay w+ > e+ ve"), DATA / "cards/sm.dat"
    Path("run_card.dat").write_text("10 = bwcutoff\n")
    expected = {"chains": ["w+ > e+ ve"], "spinmode": "full", "bwcutoff": 10}
    assert decays_of(card, parameters, "run_card.dat") == expected
    assert decays_of("run_card.dat", parameters, card, lines="madspin=ON") == expected
    assert decays_of("run_card.dat", lines=card) == expected
    Path("banner.txt").write_text(
        f"<MGRunCard>\n10 = bwcutoff\n</MGRunCard>\n<slha>\n{parameters.read_text()}</slha>\n"
        "<madspin>\nimport events.lhe\ndecay w+ > e+ ve\nlaunch\n</madspin>\n"
    )
    assert decays_of("banner.txt") == expected


def test_answers_after_launch_edit_the_card():
    card = write_madspin("decay w+ > e+ ve", "decay w- > e- ve~")
    assert "w+ > all all" in decays_of(lines="madspin=ON")["chains"]
    assert {len(event.pdg) for event in read_events("events.lhe")} == {8}
    assert decays_of(card, lines="madspin=OFF") is None
    assert decays_of(card, lines="madspin=none")["spinmode"] == "none"
    assert decays_of(card, lines="set spinmode onshell")["spinmode"] == "onshell"
    lines = "decay w+ > j j\ndecay w- > j j --add"
    assert decays_of(card, lines=lines)["chains"] == ["w- > e- ve~", "w+ > j j", "w- > j j"]
    assert decays_of(lines="madspin=ON\nset nodecay\ndecay w+ > j j")["chains"] == ["w+ > j j"]


def test_decays_can_have_a_model_and_cuts_of_their_own():
    lines = ["import model sm-full --bypass_check", "set spinmode=none", "set run_card mmll=5", "decay w+ > mu+ vm"]
    decays = decays_of(write_madspin(*lines))
    assert (decays["cuts"], decays["model"]["name"]) == ({"mmll": 5}, "sm-full")
    assert {event.rows[4, 10] for event in read_events("events.lhe")} == {decays["model"]["parameters"]["MM"]}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("set spinmode bridge", "spin mode"),
        ("set BW_cut wide", "number"),
        ("set BW_cut 1000", "at most 100"),
        ("set fixed_order True", "not supported"),
        ("set cross_section {0: 1.0}", "not supported"),
        ("set run_card ptl 10", "mmll"),
        ("set onlyhelicity perhaps", "True or False"),
        ("decya w- > j j", "no command"),
        ("decay TOPDECAY", "no decay"),
        ("decay w- > j x", "unknown particle"),
        (f"import model {TOY} absent.dat", "absent.dat"),
    ],
)
def test_faults_are_located(line, words):
    assert_refused(run("generate", "e+ e- > w+ w-", write_madspin("decay w+ > j j", line)), "card.dat:2: ", words)


def test_a_card_needs_a_process_and_a_decay():
    assert_refused(run("generate", write_madspin("decay w+ > j j")), "has no process")
    assert_refused(run("generate", "e+ e- > w+ w-", write_madspin("set ms_dir grid")), "nothing to decay")
    assert_refused(run("generate", "e+ e- > w+ w-", write_madspin("launch", "decay w+ > j j")), "before it")

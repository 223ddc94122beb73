"""Tests the reading of MadGraph's command files, run cards and scans."""

import json
from pathlib import Path

import pytest

from support import DATA, assert_refused, hemera, integrate, pt, read_events, read_text, run

SCRIPT = """\
# A comment
set automatic_html_opening False
import model sm
define q = u d
generate q q > q q \\
   QED=0 @1
add process g g > g g @2
output dijets
launch
shower=OFF
{}
done
"""
RUN_CARD = """\
#*** Beams
  50 = nevents ! Number of events
  5 = iseed
  1 = lpp1
  -1 = lpp2
  980.0 = ebeam1
  9.8d2 = ebeam2
  nn23lo1 = pdlabel
  .true. = fixed_ren_scale
  True = fixed_fac_scale
  91.188 = scale
  0 = ickkw
  40.0 = ptj
  -1.0 = ptjmax
  2.0 = etaj
  {} = pt_min_pdg
  False = use_syst
"""


def test_a_command_file_with_a_run_card_is_the_same_run_as_its_card():
    Path("run_card.dat").write_text(RUN_CARD)
    Path("dijets.mg5").write_text(SCRIPT.format("run_card.dat\nset ptj 50"))
    result = hemera("generate", "dijets.mg5", "-o", "events.lhe")
    Path("card.toml").write_text(
        "process = ['q q > q q QED=0', 'g g > g g']\nseed = 5\nevents = 50\n[define]\nq = 'u d'\n"
        "[collider]\nbeams = 'ppbar'\nsqrt_s = 1960\nscale = 91.188\nalpha_s = 'two_loops'\n"
        "[cuts]\nptj = 50\netaj = 2\ndrjj = 0.4\n"
    )
    assert result["sigma_pb"] == pytest.approx(hemera("generate", "card.toml")["sigma_pb"], rel=1e-9)
    assert len(read_events("events.lhe")) == 50


def script(text, *words):
    Path("commands").write_text(text.replace("; ", "\n"))
    return run("generate", "commands", *words)


def test_madgraphs_own_pdf_brings_its_own_alpha_s():
    """MadEvent 3.5.7 writes this value with pdlabel = nn23lo1. The LHAPDF set has 0.10799."""
    script("generate g g > t t~; launch; set nevents 1; set fixed_scale 350", "-o", "events.lhe")
    assert float(read_text("events.lhe").split("<event>")[1].split()[5]) == pytest.approx(0.1062615, rel=1e-4)


def test_each_launch_has_other_events():
    script("generate e+ e- > t t~; output a; launch a; shower=OFF; done; set nevents 2; done; launch", "-o", "e.lhe")
    first, second = read_events("e_1.lhe"), read_events("e_2.lhe")
    assert len(first) == len(second) == 2 and (first[0].momenta != second[0].momenta).any()


def test_a_decay_takes_the_run_cards_scale():
    done = script("generate z > u u~ g; launch; set nevents 0; set ptj 10; set drjj 0.4; set fixed_scale 10", "--json")
    expected = integrate("z > u u~ g", cuts={"ptj": 10, "drjj": 0.4}, collider__scale=10)[0]
    assert json.loads(done.stdout)["width_gev"] == pytest.approx(expected)


def test_set_holds_over_cards_on_the_command_line():
    Path("run_card.dat").write_text(RUN_CARD)
    words = DATA / "cards/sm.dat", "run_card.dat", "-o", "events.lhe"
    script("generate u u~ > t t~; launch; set mt 200; set nevents 3", *words)
    assert [event.rows[-1, 10] for event in read_events("events.lhe")] == [200] * 3


def test_b_quarks_are_jets_only_if_the_beams_have_them():
    script("import model sm-no_b_mass; generate e+ e- > b b~; launch; set ptj 400; set nevents 50", "-o", "events.lhe")
    assert min(pt(event.momenta[-1]) for event in read_events("events.lhe")) < 400


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("generate p p > z; add process p p > z j; launch; set ickkw 2", "ickkw"),
        ("generate p p > z j; launch; set ktscheme 2", "ktscheme"),
        ("generate e+ e- > z h; output a; generate e+ e- > t t~; output b; launch a", "last output"),
        ("define q = p; define p = p b b~; generate p p > q q", "anew"),
        ("generate p p > t t~; launch; set xmtcentral 400", "xmtcentral"),
    ],
)
def test_what_madgraph_would_do_otherwise_is_refused(text, words):
    assert_refused(script(text), words)


def test_the_default_scale_is_announced():
    Path("tops").write_text("generate g g > t t~\nlaunch\nset nevents 0\n")
    assert "scale clustering" in run("generate", "tops").stderr


@pytest.mark.parametrize(
    "line",
    [
        "set ickkw 2",
        "set polbeam1 80",
        "set ebeam1 -4000",
        "set lpp1 2",
        "shower=Pythia8",
        "set ptjj 3",
        "set pt_min_pdg {top: 100}",
        "set bias_module mass_bias",
        "set custom_fcts cuts.f",
        "set dynamical_scale_choice 0",
        "absent.dat",
    ],
)
def test_no_setting_is_dropped(line):
    Path("dijets.mg5").write_text(SCRIPT.format(line))
    assert_refused(run("generate", "dijets.mg5"), line.split()[1] if " " in line else line)


@pytest.mark.parametrize(("line", "words"), [("1 = new_option", "new_option"), ("20 GeV = ptl", "no number")])
def test_faults_in_a_run_card_are_located(line, words):
    Path("run_card.dat").write_text(RUN_CARD + line)
    assert_refused(run("generate", "g g > g g", "run_card.dat"), "run_card.dat:18", words)


def test_a_scan_makes_a_run_for_each_point():
    card = read_text(DATA / "cards/sm.dat").replace("1.730000e+02 # MT", "scan:[170, 1.8e2] # MT")
    Path("param_card.dat").write_text(card.replace("1.491500e+00", "Auto"))
    runs = hemera("generate", "g g > t t~", "param_card.dat", "--events", 5, "-o", "tops.lhe")["runs"]
    for number, mass in enumerate([170, 180]):
        assert runs[number]["parameters"] == {"MT": mass}
        assert read_events(f"tops_{number + 1}.lhe")[0].rows[-1, 10] == mass
    assert runs[1]["sigma_pb"] == pytest.approx(integrate("g g > t t~", model__parameters__MT=180)[0], rel=0.01)


def test_numbered_scans_go_together_and_others_multiply():
    values = {"MT": "scan1:[170, 180]", "ymt": "scan1:[170, 180]", "MH": "scan:[120 + 5 * i for i in range(3)]"}
    runs = hemera("generate", "h > b b~", "--events", 0, model__parameters=values)["runs"]
    points = {(run["parameters"]["MT"], run["parameters"]["ymt"], run["parameters"]["MH"]) for run in runs}
    assert points == {(top, top, higgs) for top in (170, 180) for higgs in (120, 125, 130)}


def test_a_multiparticle_with_a_latin_1_name_does_not_stop_a_run():
    Path("latin.dat").write_bytes("define léger = u d\ngenerate u u~ > z\n".encode("latin-1"))
    assert hemera("generate", "latin.dat", "--events", 2)["events"] == 2

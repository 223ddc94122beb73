"""The rarer keys of a run card, and the files of a production's card set, mean what they do in MadEvent.

The cross sections named MadEvent's are from MadGraph5_aMC@NLO 3.5.7 (arXiv:1405.0301), for the same commands.
"""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest

from support import (
    DATA,
    JETS,
    assert_agree,
    assert_refused,
    generate,
    hemera,
    integrate,
    pt,
    read_events,
    read_text,
    read_weights,
    read_xml,
    run,
)

W_AND_JETS = "u d~ > w+ g g"
TINY_CUTS = "no_parton_cut; ptj 0.01; mmll 1; fixed_scale 91.188"


def commands(process, settings=""):
    """Writes a command file with a `set` line for each of the settings, which are separated by semicolons."""
    lines = [f"generate {process}", "launch", "set dynamical_scale_choice 3"]
    lines += [f"set {setting}" for setting in settings.split("; ") if setting]
    Path("commands.mg5").write_text("\n".join(lines) + "\n")
    return "commands.mg5"


def card_of(*files, **settings):
    return hemera("generate", *files, "--events", 0, "--accuracy", 0.1, **settings)["report"]["card"]


@pytest.mark.parametrize(
    ("process", "settings", "madevent"),
    [
        ("u g > a u g", "pta 30; ptgmin 30; r0gamma 1.0", (1914.2, 7.2)),
        ("u u~ > e+ e- a", "ptgmin 15; dral 0; r0gamma 0.7; xn 2; epsgamma 3; mmll 50", (0.6495, 0.0042)),
        (W_AND_JETS, "drjj 0.1; ktdurham 40", (43.534, 0.17)),
        ("e+ e- > u u~ g", "ebeam 45.6; no_parton_cut; ktdurham 8", (2910, 15.7)),
        (W_AND_JETS, "ptj 0; drjj 0; ptlund 40", (35.72, 0.21)),
        ("g g > t t~ g", "ptj 0; ptlund 50", (161.3, 0.91)),
        ("g g > t t~", "pt_min_pdg 6:200; pt_min_pdg 25:0", (55.646, 0.16)),
        (
            "u u~ > t t~ z",
            "mxx_min_pdg {6:600}; eta_max_pdg {'6': 1.5}; e_min_pdg {23:200}; pt_max_pdg {23:300}",
            (0.00272, 2.7e-5),
        ),
        # MadEvent's own lower limit on the partonic energy is the sum of these minima.
        (W_AND_JETS, "cutuse 1; ptj1min 150; ptj2min 20; ptj2max 30; dsqrt_shat 170", (143.5, 1.9)),
        ("u d~ > w+{0} z{0} g", "ptj 200; me_frame [3,4]", (0.0010294, 3.3e-6)),
        ("u u~ > z h, h > b b~", "wh 1e-12", (7.148e8, 1.7e6)),
        ("e+ e- > t t~, t > w+ b, t~ > w- b~", "MT 220\ncompute_widths 6", (0.15595, 0.00031)),
    ],
)
def test_madevents_cross_section_is_found_and_the_stored_card_repeats_it(process, settings, madevent):
    result = hemera("generate", commands(process, settings), "--events", 0, "--accuracy", 0.004)
    found = result["sigma_pb"], result["error_pb"]
    assert_agree(found, madevent)
    Path("card.toml").write_text(result["report"]["card"])
    assert integrate("card.toml") == pytest.approx(found, rel=0.01)


@pytest.mark.parametrize(
    ("process", "cuts", "loose"),
    [
        (W_AND_JETS, {"ktdurham": 30, "dparameter": 1}, {"ptj": 10, "drjj": 0.02}),
        (W_AND_JETS, {"ptlund": 30}, {"ptj": 10, "mmjj": 10}),
    ],
)
def test_a_merging_cut_bounds_the_sampling_without_losing_events(process, cuts, loose):
    """Flat phase space takes no bounds on single particles or pairs from the cuts."""
    flat = integrate(process, "--accuracy", 0.01, cuts=cuts | loose, integration__phase_space="rambo")
    assert_agree(integrate(process, "--accuracy", 0.005, cuts=cuts), flat)


def test_a_cut_by_code_tells_flavours_apart_that_share_an_amplitude():
    cuts = {"pt_min_pdg": {"4": 400}}
    both = integrate("e+ e- > u u~", cuts=cuts, process=["e+ e- > u u~", "e+ e- > c c~"])
    free, cut = integrate("e+ e- > u u~", cuts={}), integrate("e+ e- > u u~", cuts={"ptj": 400})
    assert_agree(both, (free[0] + cut[0], np.hypot(free[1], cut[1])))


def test_a_cone_without_smooth_isolation_leaves_the_divergence():
    assert_refused(run("generate", "e+ e- > u u~ a", cuts={"ptgmin": 20, "mmjj": 20, "xn": 0}), "diverges")
    assert integrate("e+ e- > u u~ a", "--accuracy", 0.02, cuts={"ptgmin": 20, "mmjj": 20})[0] > 0


def test_a_soft_lepton_that_is_kept_from_a_photon_is_finite():
    settings = {"collider__sqrt_s": 13000, "collider__scale": 80}
    free, cut = ({"pta": 10, "etaa": 5, "etal": 5, "dral": 0.1, "ptl": ptl} for ptl in (0, 0.1))
    found = [integrate("u d~ > mu+ vm a", "--accuracy", 0.005, cuts=cuts, **settings) for cuts in (free, cut)]
    assert_agree(*found, relative=0.005)


def test_the_rules_of_a_decay_may_follow_its_parentheses():
    outside, inside = (f"e+ e- > z h, {decay}" for decay in ("(h > b b~ ta+ ta-) / z", "h > b b~ ta+ ta- / z"))
    settings = {"cuts": {"cut_decays": True, "mmll": 10, "mmbb": 20}}
    assert integrate(outside, "--accuracy", 0.05, **settings) == integrate(inside, "--accuracy", 0.05, **settings)


def test_tiny_cuts_are_resolved():
    """The part between two cuts is the difference of their cross sections."""
    below, above, whole = (
        integrate(commands("u u~ > e+ e- g", TINY_CUTS + more), "--accuracy", 0.005)
        for more in ("; ptjmax 1", "; ptj 1", "")
    )
    assert_agree(whole, (below[0] + above[0], np.hypot(below[1], above[1])))


@pytest.mark.parametrize("process", ["e+ e- > z h, h > b b~", "e+ e- > z b b~ / a g"])
def test_a_widened_peak_keeps_its_area(process):
    settings = {"collider__sqrt_s": 250, "cuts": {"bwcutoff": 500}, "model__parameters__WH": 1e-5}
    widened = integrate(process, "--accuracy", 0.003, model__small_width_treatment=1e-5, **settings)
    assert_agree(widened, integrate(process, "--accuracy", 0.003, **settings), relative=0.002)


def test_lifetimes_follow_the_true_width():
    width, threshold = 1e-13, 0.5
    mean = 1.973e-13 / width
    events = generate(commands("e+ e- > z h, h > b b~", f"wh {width}; time_of_flight {threshold}"), 2000)
    lifetimes = np.array([event.rows[event.pdg == 25, 11][0] for event in events])
    assert all(np.count_nonzero(event.rows[event.pdg != 25, 11]) == 0 for event in events)
    assert np.mean(lifetimes > 0) == pytest.approx(np.exp(-threshold / mean), abs=0.04)
    assert np.mean(lifetimes[lifetimes > 0]) == pytest.approx(threshold + mean, rel=0.08)
    assert re.search(r"DECAY +25 1e-13", read_text("events.lhe"))


@pytest.mark.parametrize(("norm", "strategy"), [("average", -4), ("sum", -3), ("unity", -3)])
def test_the_weights_have_the_normalisation_asked_for(norm, strategy):
    card = commands("u u~ > t t~", f"event_norm {norm}; use_syst True")
    sigma = hemera("generate", card, "--events", 200, "-o", "events.lhe")["sigma_pb"]
    own, further = read_weights("events.lhe")
    assert own.mean() == pytest.approx({"average": sigma, "sum": sigma / 200, "unity": 1}[norm], rel=0.02)
    assert all(0.5 < weights.mean() / own.mean() < 2 for weights in further.values())
    init = read_xml("events.lhe").find("init").text.split()
    assert (int(init[8]), float(init[10])) == (strategy, pytest.approx(sigma))


@pytest.mark.parametrize("process", ["u d~ > w+ g", W_AND_JETS])
def test_a_bias_fills_a_tail_and_keeps_its_cross_section(process):
    bias = "bias_module ptj_bias; bias_parameters {'ptj_bias_target_ptj': 100, 'ptj_bias_enhancement_power': 2}"
    result = hemera("generate", commands(process, bias), "--events", 4000, "--accuracy", 0.01, "-o", "events.lhe")
    assert_agree((result["sigma_pb"], result["error_pb"]), integrate(commands(process), "--accuracy", 0.01))
    assert float(read_xml("events.lhe").find("init").text.split()[10]) == pytest.approx(result["sigma_pb"])
    events = read_events("events.lhe")
    tail = np.array([event.weight * (pt(event.outgoing(*JETS)[0]) > 150) for event in events])
    expected = integrate(commands(process, "ptj1min 150"), "--accuracy", 0.01)
    assert_agree((tail.mean(), tail.std() / np.sqrt(len(tail))), expected)
    assert np.mean(tail > 0) > 5 * expected[0] / result["sigma_pb"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"integration__bias": "pt(j2)"}, "no object 'j2'"),
        ({"integration__bias": "y(j1)"}, "bias"),
        ({"integration__bias": "HT", "event_norm": "sum"}, "event_norm"),
        ({"model__me_frame": [3]}, "no helicity"),
        ({"model__me_frame": [4]}, "no rest frame"),
        ({"cuts__ktdurham": 20, "cuts__dparameter": 0}, "dparameter"),
        ({"cuts__pt_min_pdg": {"-6": 1}}, "positive PDG code"),
        ({"cuts__pt_min_pdg": 100}, "table"),
    ],
)
def test_an_option_that_cannot_work_is_refused(settings, words):
    assert_refused(run("generate", "u d~ > w+{0} g", "--events", 10, **settings), words)


def test_polarisations_in_another_frame_add_up_to_the_whole():
    parts = [integrate(f"u d~ > w+{{{state}}} z g", "--accuracy", 0.005, model__me_frame=[3, 4]) for state in "0T"]
    total = sum(part[0] for part in parts), np.hypot(parts[0][1], parts[1][1])
    assert_agree(total, integrate("u d~ > w+ z g", "--accuracy", 0.005))
    events = generate("u d~ > w+{0} z g", 20, "--accuracy", 0.05, model__me_frame=[3, 4])
    assert {event.helicity[event.pdg == 24][0] for event in events} == {0}


def test_the_files_of_a_card_set_may_come_in_any_order():
    files = {
        "run.dat": "6800 = ebeam1\n6800 = ebeam2\n30 = ptj\n292201 = PDF_set_min\n.true. = reweight_PDF\n",
        "changes.dat": "# Heavier tops\nset param_card mass 6 180\nset run_card ptj 50\ncompute_widths t\n",
        "weights.dat": "change mode LO\nchange rwgt_dir rwgt\nlaunch --rwgt_name=light\nset mass 6 170\n",
        "param.dat": (DATA / "cards/sm.dat").read_text(),
    }
    for name, text in files.items():
        Path(name).write_text(text)
    orders = list(itertools.permutations(files))[::7]
    (card,) = {card_of(commands("u u~ > t t~"), *order) for order in orders}
    for line in ("MT = 180.0", "ptj = 50.0", "sqrt_s = 13600.0", "WT = 1.7", '[weights.parameters."light"]'):
        assert line in card


def test_a_later_line_of_a_run_card_holds():
    Path("run.dat").write_text("20 = ptj\nset ptj 40\n30 = ptj\n")
    done = run("generate", "u u~ > z g", "run.dat", "--events", 0, "--accuracy", 0.1, "--json")
    assert "ptj = 30.0" in json.loads(done.stdout)["report"]["card"]
    assert "run.dat:2: as in MadGraph" in done.stderr and "run.dat:3: ptj was already set at run.dat:1" in done.stderr


@pytest.mark.parametrize("setting", ["mass 24 79", "MW 79", "param_card mass 4 1.5", "mass 1000039 1e5"])
def test_a_dependent_mass_keeps_the_models_value(setting):
    done = run("generate", commands("e+ e- > w+ w-", setting), "--events", 0, "--json")
    assert "commands.mg5:4" in done.stderr and "no effect" in done.stderr
    assert json.loads(done.stdout)["sigma_pb"] == integrate(commands("e+ e- > w+ w-"))[0]


def test_a_parameter_card_gives_no_width_to_a_particle_that_the_model_keeps_stable():
    text = (DATA / "cards/sm.dat").read_text()
    Path("param.dat").write_text(re.sub(r"(?im)^decay +15 .*", "", text) + "DECAY 15 2.27e-12\n")
    done = run("generate", commands("e+ e- > ta+ ta-"), "param.dat", "--events", 0)
    assert done.returncode == 0 and "WTau is no free input" in done.stderr


def test_restrictions_combine():
    card = card_of("e+ e- > t t~", model__name="sm-ckm_lepton_masses_no_b_mass")
    assert "lamWS = 0.2253" in card and "MM = 0.10566" in card and "MB =" not in card
    assert_refused(run("generate", "e+ e- > t t~", "--model", "sm-ckm_no_c_mass"), "no restriction")


@pytest.mark.parametrize(("model", "lhaid"), [("sm", 325500), ("sm-ckm_no_b_mass", 325300)])
def test_the_placeholder_for_the_pdf_follows_the_flavours(model, lhaid):
    Path("run.dat").write_text("lhapdf = pdlabel\n$DEFAULT_PDF_SETS = lhaid\n$DEFAULT_PDF_MEMBERS = reweight_PDF\n")
    assert_refused(run("generate", "p p > z", "run.dat", "--model", model), f"lhaid {lhaid}")


def test_fortran_is_refused_with_a_pointer_to_formulas():
    Path("tops_cuts.f").write_text("      logical function passcuts(p)\n      end\n")
    assert_refused(run("generate", "g g > t t~", "tops_cuts.f"), "Fortran", "cuts.formulas")

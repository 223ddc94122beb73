"""Samples for MLM and CKKW-L merging, before and after a shower.

The figures named MadEvent's are from MadGraph5_aMC@NLO 3.5.7 (arXiv:1405.0301) for the same commands, and from
Pythia 8.312 on its events.
"""

import sys
from pathlib import Path

import numpy as np
import pytest

from support import (
    HEMERA,
    JETS,
    assert_agree,
    assert_consistent,
    assert_refused,
    hemera,
    integrate,
    pt,
    read_events,
    read_weights,
    read_xml,
    run,
    succeeds,
)

SHOWER = HEMERA.parent / "merged_shower"
needs_pythia = pytest.mark.skipif(not SHOWER.exists(), reason="Hemera's tests were built without Pythia")
SOFT_JETS = "auto_ptj_mjj F; pdfwgt F; ptj 0.01; ptl 0; etal -1; drll 0; mmll 50"


def commands(core, jets, settings, model="sm"):
    lines = [f"import model {model}"]
    lines += [f"{'add process' if n else 'generate'} p p > {core}{' j' * n} @{n}" for n in range(jets + 1)]
    lines += ["launch", *(f"set {setting}" for setting in settings.split("; ") if setting)]
    Path("commands.mg5").write_text("\n".join(lines) + "\n")
    return "commands.mg5"


def cross_sections(path):
    rows = [line.split() for line in read_xml(path).find("init").text.strip().splitlines()[1:]]
    return [float(row[0]) for row in rows]


def shower_scales(path):
    """Returns for each event a dictionary from the place of a particle, counted from 0, to its scale."""
    tags = [event.find("scales").attrib for event in read_xml(path).findall("event")]
    return [{int(key.removeprefix("pt_clust_")) - 1: float(value) for key, value in tag.items()} for tag in tags]


@pytest.mark.parametrize(
    ("model", "core", "settings", "madevent"),
    [
        ("sm", "e+ ve", "xqcut 20", [5913.4, 2067.4, 939.72]),
        ("sm", "t t~", "", [504.02, 568.26]),
        ("sm-no_b_mass", "e+ e-", f"xqcut 10; {SOFT_JETS}", [1559.4, 1167.4, 841.31]),
    ],
)
def test_each_multiplicity_is_madevents(model, core, settings, madevent):
    card = commands(core, len(madevent) - 1, settings, model)
    hemera("generate", card, "--events", 1, "--accuracy", 0.001, "-o", "events.lhe")
    assert cross_sections("events.lhe") == pytest.approx(madevent, rel=0.03)


def test_jets_have_their_scales_and_nothing_else_has():
    card = commands("e+ e-", 2, f"xqcut 10; {SOFT_JETS}", "sm-no_b_mass")
    hemera("generate", card, "--events", 6000, "-o", "events.lhe")
    unmatched = {1: [], 2: []}
    for event, scales in zip(read_events("events.lhe"), shower_scales("events.lhe"), strict=True):
        assert_consistent(event)
        assert list(scales) == list(np.flatnonzero(event.status == 1))
        jets = [place for place, scale in scales.items() if scale < 13000]
        assert all(abs(event.pdg[place]) in (*JETS, 5) and scales[place] >= 10 for place in jets)
        if event.process == 1 and jets:
            assert scales[jets[0]] == pytest.approx(pt(event.momenta[jets[0]]), rel=1e-6)
        if event.process > 0:
            unmatched[event.process].append(event.process - len(jets))
    # These are the mean numbers of unmatched partons in MadEvent's events.
    assert np.mean(unmatched[1]) == pytest.approx(0.060, abs=0.025)
    assert np.mean(unmatched[2]) == pytest.approx(0.293, abs=0.07)


def test_decay_products_and_the_quarks_of_vector_boson_fusion_are_not_matched():
    processes = ["u d > z u d QCD=0, z > s s~", "u d > z u d g QCD=1 QED=3, z > s s~"]
    Path("card.toml").write_text(f"process = {processes}\n[merging]\nxqcut = 30\n[cuts]\n")
    hemera("generate", "card.toml", "--events", 300, "--accuracy", 0.03, "-o", "events.lhe")
    for event, scales in zip(read_events("events.lhe"), shower_scales("events.lhe"), strict=True):
        matched = [event.pdg[place] for place, scale in scales.items() if scale < 13000]
        assert len(matched) <= event.process - 1
        assert not {3, -3} & set(matched)
    assert "JetMatching:nJetMax = 1\n" in Path("events.cmnd").read_text()


@pytest.mark.parametrize("ptj", [0, 0.01, 12])
def test_both_samplers_agree_below_xqcut(ptj):
    settings = {"cuts": {"ptj": ptj, "etaj": 5}, "merging__xqcut": 20, "merging__auto_ptj_mjj": False}
    results = [
        integrate("g u > z g u", "--accuracy", 0.003, **settings, integration__phase_space=sampler)
        for sampler in ("channels", "diagrams")
    ]
    assert_agree(*results)


def test_weights_give_the_runs_at_other_scales_and_pdfs():
    process = "p p > w+ j j"
    weights = {"weights__scales": [0.5, 1, 2], "weights__pdfs": ["NNPDF23_lo_as_0130_qed/0"]}
    hemera("generate", process, "--events", 30000, "-o", "events.lhe", merging__xqcut=20, **weights)
    own, further = read_weights("events.lhe")
    np.testing.assert_allclose(further["NNPDF23_lo_as_0130_qed_0"], own, rtol=1e-4)
    central = integrate(process, merging__xqcut=20)
    for name, settings in {
        "MUR1_MUF0.5": {"collider__factorisation_scale": "clustering/2"},
        "MUR2_MUF2": {"collider__scale": "2*clustering"},
    }.items():
        ratio = further[name].mean() / own.mean()
        varied = integrate(process, merging__xqcut=20, **settings)
        assert_agree((ratio * central[0], ratio * central[1]), varied)


def test_threads_and_a_stored_card_give_the_same_events():
    card = commands("e+ ve", 2, "xqcut 20")
    hemera("generate", card, "--events", 500, "--threads", 1, "-o", "one.lhe")
    Path("stored.toml").write_text(read_xml("one.lhe").find("header/hemeracard").text)
    hemera("generate", "stored.toml", "--threads", 3, "-o", "three.lhe")
    assert Path("one.lhe").read_text() == Path("three.lhe").read_text()


def test_tighter_cuts_on_jets_give_way_to_xqcut_with_a_note():
    done = run("generate", "p p > z j", "--events", 0, merging__xqcut=15, cuts__ptj=40)
    assert "ptj is 15 and not 40" in done.stderr


def test_a_photon_pole_is_not_taken_as_cut_by_xqcut():
    settings = {"cuts": {"ptj": 1}, "merging__xqcut": 20, "merging__auto_ptj_mjj": False}
    assert_refused(run("generate", "u u~ > z d d~ QCD=0", **settings), "diverges")


def shower(events, *further_settings):
    """Returns the process number, weight and two splitting scales of each event that Pythia accepts."""
    Path("further.cmnd").write_text("\n".join(further_settings) + "\n")
    settings = (Path(events.removesuffix(".gz")).with_suffix(".cmnd"), "further.cmnd")
    printed = succeeds(SHOWER, f"{sys.prefix}/share/Pythia8/xmldoc", events, *settings)
    return np.array([line.split()[1:] for line in printed.splitlines() if line.startswith("accepted ")], dtype=float)


def assert_smooth(scales, weights, merging_scale, tolerance):
    """The bins on both sides of the merging scale must lie on the curve through the four around them."""
    edges = np.log(merging_scale) + 0.25 * np.arange(-3, 4)
    rates = np.histogram(np.log(scales[scales > 0]), edges, weights=weights[scales > 0])[0]
    places = np.arange(6)
    outer = [0, 1, 4, 5]
    expected = np.exp(np.polyval(np.polyfit(places[outer], np.log(rates[outer]), 2), places[2:4]))
    assert rates[2:4] == pytest.approx(expected, rel=tolerance)


@needs_pythia
def test_pythia_merges_by_mlm_as_with_madevents_events():
    events = 6000
    hemera("generate", commands("e+ ve", 2, "xqcut 20"), "--events", events, "-o", "events.lhe.gz")
    accepted = shower("events.lhe.gz")
    assert accepted[:, 1].sum() / events == pytest.approx(5986, rel=0.05)
    assert_smooth(accepted[:, 2], accepted[:, 1], 30, 0.35)


@needs_pythia
@pytest.mark.long
def test_the_rates_of_two_jets_are_smooth_with_mlm():
    """Pythia's default alpha_s is far above that of the matrix elements, which gives MadEvent's events a step too."""
    hemera("generate", commands("e+ ve", 2, "xqcut 20"), "--events", 100_000, "-o", "events.lhe.gz")
    couplings = [f"{kind}Shower:alphaS{key}" for kind in ("Space", "Time") for key in ("value = 0.118", "order = 2")]
    accepted = shower("events.lhe.gz", *couplings)
    for column in (2, 3):
        assert_smooth(accepted[:, column], accepted[:, 1], 30, 0.15)


@needs_pythia
def test_pythia_reads_the_merging_from_the_header():
    hemera("generate", commands("e+ ve", 1, "xqcut 20"), "--events", 500, "-o", "events.lhe")
    from_header = shower("events.lhe", "JetMatching:setMad = on", "JetMatching:qCut = 500")
    np.testing.assert_array_equal(from_header, shower("events.lhe", "JetMatching:qCut = 20"))


@needs_pythia
@pytest.mark.parametrize("cut", ["ktdurham", "ptlund"])
def test_pythia_merges_by_ckkwl(cut):
    """Merging moves events between the multiplicities, and keeps the inclusive cross section up to higher orders."""
    events = 4000
    card = commands("e+ ve", 2, f"no_parton_cut; ickkw 0; xqcut 0; {cut} 30; fixed_scale 80.4")
    hemera("generate", card, "--events", events, "-o", "events.lhe")
    accepted = shower("events.lhe")
    assert set(accepted[:, 0]) == {0, 1, 2}
    assert accepted[:, 1].sum() / events == pytest.approx(cross_sections("events.lhe")[0], rel=0.12)
    assert_smooth(accepted[:, 2], accepted[:, 1], 30, 0.35)


@needs_pythia
@pytest.mark.parametrize(
    ("core", "named"),
    [("t t~", "pp>{x,6}{x,-6}"), ("l+ vl", "pp>LEPTONS,NEUTRINOS,"), ("j j", "pp>jj"), ("z a", "pp>{x,23}{x,22}")],
)
def test_pythia_finds_the_hard_process_of_ckkwl(core, named):
    card = commands(core, 1, "ickkw 0; xqcut 0; ktdurham 40; ptj 0; fixed_scale 100")
    hemera("generate", card, "--events", 300, "--accuracy", 0.02, "-o", "events.lhe")
    assert f"Merging:Process = {named}\n" in Path("events.cmnd").read_text()
    accepted = shower("events.lhe")
    assert set(accepted[:, 0]) == {0, 1}
    assert len(accepted) > 100


def test_weights_for_a_merged_file_come_with_a_warning():
    hemera("generate", "p p > z j", "--events", 10, "-o", "events.lhe", merging__xqcut=20)
    done = run("reweight", "p p > z j", "events.lhe", "-o", "more.lhe", weights__scales=[2])
    assert (done.returncode, "SCALUP alone" in done.stderr) == (0, True)

"""The command `decay`, on Hemera's files and on those of other generators."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from decaying import Sample, assert_same_means, generated, spin_observables, write_madspin

from support import assert_consistent, hemera, mass, read_events, read_text, read_weights, read_xml, run, shared

TOPS = ["t > w+ b, w+ > e+ ve", "t~ > w- b~, w- > mu- vm~"]
HEADER = """<LesHouchesEvents version="3.0">
<header>
<!-- <init> in a comment -->
<MG5ProcCard><![CDATA[
set group_subprocesses Auto
import model /far/away/loop_sm-no_b_mass
define top = t t~
generate p p > t t~ [QCD] @7
output there
]]></MG5ProcCard>
<MGGenerationInfo>
#  Integrated weight (pb)  :       810.0
</MGGenerationInfo>
<initrwgt><weight id="1">any</weight></initrwgt>
</header>
<init>
2212 2212 6500 6500 0 0 247000 247000 -4 1
8.1e2 8.1e0 8.1e2 7
<xsecinfo neve="2" totxsec="810"/>
</init>
"""
EVENT = """<event npLO=" -1 " npNLO=" 0 ">
 5 7 8.1D+02 173.0 0.0078 0.108
 21 -1 0 0 501 502 0 0 400 400 0 0 9
 2 -1 0 0 502 0 0 0 -400 400 0 0 9 # the quark
 6 1 1 2 501 0 120 50 200 {top:.7e} 173 1.5e-13 9
 -6 1 1 2 0 503 {anti[0]:.7e} -50 -200 {anti[1]:.7e} 173 0 9
 2 1 1 2 503 0 {jet:.7e} 0 0 {jet:.7e} 0 0 9
#aMCatNLO 1 5 3
<scales muf="90" pt_clust_3="13000" pt_clust_4="13000" pt_clust_5="42.5"></scales>
<rwgt><wgt id='1'> 1.62e3 </wgt></rwgt>
<weights>81 -162</weights>
<own>1.5</own>
</event>
"""


def foreign_text(count=2):
    """A file in the manner of an NLO generator, whose events have one parton more than its process."""
    top = np.sqrt(120**2 + 50**2 + 200**2 + 173**2)
    rest, transverse = 800 - top, 50**2 + 200**2 + 173**2
    jet = (rest**2 - 120**2 - transverse) / (2 * (rest + 120))
    event = EVENT.format(top=top, anti=(-120 - jet, rest - jet), jet=jet)
    return HEADER + "<!-- <event> -->\n".join([event] * count) + "</LesHouchesEvents>\n<!-- the end -->\n"


def decay_text(text, *words, **settings):
    Path("input.xml").write_text(text)
    card = write_madspin(*(f"decay {chain}" for chain in TOPS))
    return run("decay", card, "input.xml", "-o", "decayed.lhe", *words, **settings)


def test_header_weights_and_tags_are_kept():
    done = decay_text(foreign_text())
    assert (done.returncode, "as for an emission at NLO" in done.stderr) == (0, True), done.stderr
    text = read_text("decayed.lhe")
    changed = ("Integrated", "8.1e2", "xsecinfo")
    assert all(line in text for line in HEADER.splitlines() if not any(word in line for word in changed))
    assert text.endswith("</LesHouchesEvents>\n<!-- the end -->\n")
    for kept in ('npLO=" -1 "', "# the quark", "#aMCatNLO 1 5 3", "<own>1.5</own>", " 1.5e-13 "):
        assert text.count(kept) == 2
    ratio = 1 / 81 * 1.0002
    root = read_xml("decayed.lhe")
    totals = [root.find("init/xsecinfo").get("totxsec"), root.find("header/MGGenerationInfo").text.split()[-1]]
    numbers = np.array([*root.find("init").text.split()[10:13], *totals], dtype=float)
    np.testing.assert_allclose(numbers, np.array([810, 8.1, 810, 810, 810]) * ratio, rtol=1e-4)
    for event in root.iter("event"):
        weights = [event.text.split()[2], event.find("rwgt/wgt").text, *event.find("weights").text.split()]
        np.testing.assert_allclose(np.array(weights, dtype=float), np.array([810, 1620, 81, -162]) * ratio, rtol=1e-4)
        rows = [line.split() for line in event.text.splitlines()[2:15]]
        new = {f"pt_clust_{i}": "13000.00000" for i, row in enumerate(rows, 1) if i > 5 and row[1] == "1"}
        old = {"muf": "90", "pt_clust_3": "13000", "pt_clust_4": "13000", "pt_clust_5": "42.5"}
        assert (event.find("scales").attrib, len(new)) == (old | new, 6)


def test_the_layout_of_a_file_does_not_change_its_decays():
    def particles():
        return re.findall(r"^ *-?1[1-4] +1 .*?\.(?=\s*[<#\n])", read_text("decayed.lhe"), re.MULTILINE)

    assert decay_text(foreign_text()).returncode == 0
    expected = particles()
    for text in (foreign_text().replace("\n", "\r\n"), foreign_text().replace("</init>\n", "</init>")):
        assert decay_text(text).returncode == 0
        assert (particles(), len(expected)) == (expected, 8)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (" 173 1.5e-13", " 172.5 1.5e-13", "input.xml:21: t has a mass of 172.5"),
        (" 0 0 400 400", " 0 0 410 410", "input.xml:21: the event does not conserve momentum"),
        (" 120 50", " 120 fifty", "input.xml:21: 'fifty' is no number"),
        (" 5 7 8.1D", " 6 7 8.1D", "input.xml:21: the event has too few numbers"),
        (" 5 7 8.1D", " 4 7 8.1D", "input.xml:21: the event has more than its 4"),
        (" 6 1 1 2 501 0", " 6 1 1 2 0 0", "input.xml:21: the colour tags"),
        (" 2 1 1 2 503", " 1 1 1 2 503", "input.xml:21: no diagram"),
        ("</event>", "", "input.xml:21: the event has no </event>"),
        ("<event ", "<eventgroup><event ", "counter-events"),
        ("</LesHouchesEvents>", "", "Is it complete?"),
        ("loop_sm-no_b_mass", "absent", "input.xml:6: unknown model 'absent'"),
        ("8.1e2 8.1e0", "8.1e2", "<init>"),
    ],
)
def test_faults_are_located(old, new, words):
    done = decay_text(foreign_text().replace(old, new, 1))
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert not list(Path().glob("decayed*"))


def test_the_card_can_name_the_model_and_the_process():
    text = foreign_text().replace("loop_sm-no_b_mass", "absent")
    done = decay_text(text, "--model", "sm", process="p p > t t~ j")
    assert (done.returncode, "NLO" in done.stderr) == (0, False), done.stderr


def observables(sample):
    tops = sample.sum_of(-11, 12, 5), sample.sum_of(13, -14, -5)
    return spin_observables(*tops, sample.sum_of(-11), sample.sum_of(13)) | {"mass": abs(mass(tops[0]) - 173) < 1}


def test_a_file_without_a_header_gets_the_decays_of_a_run():
    hemera("generate", "p p > t t~", "--events", 10000, "-o", "plain.lhe")
    Path("bare.lhe").write_text(re.sub(r"(?s)<header>.*</header>", "", read_text("plain.lhe")))
    card = write_madspin(*(f"decay {chain}" for chain in TOPS))
    results = [hemera("decay", card, name, "-o", f"{name}.gz", "--threads", 1) for name in ("plain.lhe", "bare.lhe")]
    hemera("decay", card, "plain.lhe", "-o", "again.lhe.gz", "--threads", 3)
    assert Path("again.lhe.gz").read_bytes() == Path("plain.lhe.gz").read_bytes()
    direct, expected = generated("p p > t t~", 10000, "--seed", 2, decays__chains=TOPS)
    for result in results:
        assert result["sigma_pb"] == pytest.approx(direct["sigma_pb"], rel=0.02)
        assert_same_means(observables, Sample(result["output"]), expected)
    for event in read_events("plain.lhe.gz")[:100]:
        assert_consistent(event)


@pytest.mark.parametrize("norm", ["average", "sum"])
def test_events_with_smaller_ratios_are_thinned_out(norm):
    settings = {"process": ["e+ e- > w+ w- @1", "e+ e- > z z @2"], "collider": {"beams": "ee", "sqrt_s": 500}}
    plain = hemera("generate", "e+ e- > z z", "--events", 4000, "-o", "plain.lhe", event_norm=norm, **settings)
    result = hemera("decay", write_madspin("decay w+ > j j"), "plain.lhe", "-o", "decayed.lhe")
    pairs, singles = (part["sigma_pb"] for part in plain["subprocesses"])
    assert result["sigma_pb"] == pytest.approx(pairs * 2 / 3 + singles, rel=0.01)
    assert result["events"] == pytest.approx(4000 * result["branching_ratio"], rel=0.05)
    weights = Sample("decayed.lhe").weights
    assert len(weights) == result["events"]
    assert (weights.sum() if norm == "sum" else weights.mean()) == pytest.approx(result["sigma_pb"], rel=0.05)


def test_further_weights_keep_their_ratios():
    hemera("generate", "p p > t t~", "--events", 50, "-o", "plain.lhe", weights__scales=[0.5, 2])
    result = hemera("decay", write_madspin(f"decay {TOPS[0]}"), "plain.lhe", "-o", "decayed.lhe")
    before, after = read_weights("plain.lhe")[1], read_weights("decayed.lhe")[1]
    for name, values in before.items():
        np.testing.assert_allclose(after[name], values * result["branching_ratio"], rtol=1e-9)


def test_only_helicities_are_drawn_if_the_card_says_so():
    hemera("generate", "p p > e+ ve j", "--events", 200, "-o", "plain.lhe")
    Path("unknown.lhe").write_text(re.sub(r"(?m) -?1\.$", " 9.", read_text("plain.lhe")))
    hemera("decay", write_madspin("set onlyhelicity True", "decay w+ > ta+ vt"), "unknown.lhe", "-o", "decayed.lhe")
    before, after = Sample("plain.lhe"), Sample("decayed.lhe")
    np.testing.assert_array_equal(after.rows[:, :12], before.rows[:, :12])
    fermions = abs(after.rows[:, 0]) < 20
    np.testing.assert_array_equal(after.rows[fermions, 12], -np.sign(after.rows[fermions, 0]))
    assert set(after.rows[after.rows[:, 0] == 21, 12]) == {-1, 1}


def test_a_parent_that_is_off_shell_keeps_its_mass_outside_the_mode_full():
    settings = {"model__parameters": {"MT": 172.5}, "decays__spinmode": "onshell"}
    assert decay_text(foreign_text(), **settings).returncode == 0
    assert read_text("decayed.lhe").count(" 173 ") == 4


@pytest.mark.parametrize(
    ("name", "decay", "settings"),
    [
        ("madgraph-2.0.0-wbj.lhe", "w+ > all all", {"decays__spinmode": "onshell"}),
        ("whizard-3.1.4-eeWW.lhe", "w+ > e+ ve", {}),
        ("pythia-6.413-ttbar.lhe", "ta- > vt e- ve~", {"decays__spinmode": "none", "model__name": "sm-full"}),
    ],
)
def test_files_of_other_generators_are_decayed(name, decay, settings):
    path = shared(f"files/pylhe-testfile-{name}")
    result = hemera("decay", write_madspin(f"decay {decay}"), path, "-o", "decayed.lhe", **settings)
    assert hemera("info", "decayed.lhe")["entries"] == result["events"] > 0


def test_python_decays_a_result():
    module = pytest.importorskip("hemera")
    pairs = module.generate("p p > w+ w-", events=100)
    result = module.decay(events=pairs, decays={"chains": ["w+ > e+ ve"]})
    assert result.sigma_pb == pytest.approx(pairs.sigma_pb / 9, rel=1e-3)
    assert Sample(result.output).rows_of(-11).shape == (100, 1, 13)


def test_pythia_showers_decayed_events(capfd):
    pythia8 = pytest.importorskip("pythia8")
    chains = ["t > w+ b, w+ > all all", "t~ > w- b~, w- > all all"]
    hemera("generate", "p p > t t~ j", "--events", 200, "--accuracy", 0.05, "-o", "events.lhe", decays__chains=chains)
    pythia = pythia8.Pythia(f"{sys.prefix}/share/Pythia8/xmldoc", False)
    for setting in ("Beams:frameType = 4", "Beams:LHEF = events.lhe", "Print:quiet = on", "PartonLevel:MPI = off"):
        assert pythia.readString(setting)
    assert pythia.readString("Print:errors = on")
    assert pythia.init()
    assert all(pythia.next() for _ in range(200))
    assert pythia.infoPython().nTried() == 200
    assert not re.search(r"(?i)(Error in|Abort from).*(colour|momentum|check|process)", capfd.readouterr().out)

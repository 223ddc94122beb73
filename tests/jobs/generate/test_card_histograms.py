"""The histograms of a card, against closed forms, NumPy on event files, and uproot."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from launching import kill_at, needs_mpi, result_on

from support import (
    JETS,
    assert_agree,
    assert_refused,
    hemera,
    mass,
    needs_root,
    pt,
    rapidity,
    read_events,
    read_weights,
    run,
    shared,
)

COSINE = {"x": "pz(lm1) / energy(lm1)", "bins": 10, "range": [-1, 1]}
MUONS = ("e+ e- > mu+ mu- / z", "--events", 0, "--set", "collider.sqrt_s=100", "--set", "cuts={}")
TOPS = """process = "g g > t t~"
[histograms.pt]
x = "pt(t1)"
edges = [20, 50, 100, 200, 400]
[histograms.mass]
x = "mass(t1 + t2)"
bins = 5
range = [400, 1500]
log = true
select = "abs(y(tp1)) < 1"
[histograms.plane]
x = "y(tp1)"
bins = 4
range = [-2, 2]
y = "HT"
y_edges = [360, 400, 500]
"""
SCALES = "[weights]\nscales = [0.5, 1]\n[weights.parameters.strong]\nWT = 30.0\n"


def card(text=TOPS):
    Path("card.toml").write_text(text)
    return "card.toml"


def muon_pairs(edges):
    """The integrals of (pi alpha^2 / 2s) (1 + c^2) over bins of c, in pb."""
    edges = np.asarray(edges)
    return math.pi / 132.507**2 / 2e4 * 3.8937966e8 * np.diff(edges + edges**3 / 3)


def pulls_of(histogram, expected):
    return (np.array(histogram["values"]) - expected) / histogram["errors"]


def by_numpy(events, weights):
    """The values and variances of the histograms in TOPS."""
    tops = np.array([event.outgoing(6, -6) for event in events])
    y = rapidity(np.array([event.outgoing(6)[0] for event in events]))
    ht = np.hypot(pt(tops), mass(tops)).sum(axis=1)

    def fill(w):
        return {
            "pt": np.histogram(pt(tops[:, 0]), [20, 50, 100, 200, 400], weights=w)[0],
            "mass": np.histogram(mass(tops.sum(axis=1)), np.geomspace(400, 1500, 6), weights=w * (abs(y) < 1))[0],
            "plane": np.histogram2d(y, ht, [np.linspace(-2, 2, 5), [360, 400, 500]], weights=w)[0],
        }

    return fill(weights / len(events)), fill((weights / len(events)) ** 2)


@pytest.mark.parametrize("accuracy", [{}, {"accuracy": 1e-5}])
@pytest.mark.long
def test_pulls_over_seeds_have_the_width_one(accuracy):
    """Stratification makes these errors far smaller than the root of the squared weights."""
    pulls = []
    for seed in range(1, 16):
        found = hemera("generate", *MUONS, "--seed", seed, histograms__c=COSINE | accuracy)["histograms"]["c"]
        pulls.append(pulls_of(found, muon_pairs(found["axes"][0]["edges"])))
        assert (np.array(found["errors"]) <= accuracy.get("accuracy", 1) * np.array(found["values"])).all()
    assert abs(np.mean(pulls)) < 0.3
    assert 0.8 < np.std(pulls) < 1.2


@pytest.mark.long
@pytest.mark.parametrize("accuracy", [{}, {"accuracy": 0.02}])
def test_bins_of_a_hadronic_spectrum_scatter_by_their_errors(accuracy):
    spectrum = {"x": "pt(t1)", "bins": 12, "range": [0, 1200 if accuracy else 480]} | accuracy
    settings = {"histograms__pt": spectrum} | ({} if accuracy else {"weights__scales": [2]})
    found = [
        hemera("generate", "g g > t t~", "--events", 0, "--seed", seed, **settings)["histograms"]["pt"]
        for seed in range(1, 31)
    ]
    for runs in [found] if accuracy else [found, [each["weights"]["MUR2_MUF2"] for each in found]]:
        mean = np.mean([each["values"] for each in runs], axis=0)
        assert 0.87 < np.std([pulls_of(each, mean) for each in runs]) < 1.1


def test_points_and_events_fill_the_same_histograms_with_every_weight():
    made = hemera("generate", card(TOPS + SCALES), "--events", 4000, "--accuracy", 0.004, "-o", "events.lhe")
    read = hemera("histogram", "card.toml", "events.lhe")["histograms"]
    events, (own, further) = read_events("events.lhe"), read_weights("events.lhe")
    assert set(read["pt"]["weights"]) == set(made["histograms"]["pt"]["weights"]) == set(made["weights"])
    for weight in (None, *made["weights"]):
        values, variances = by_numpy(events, own if weight is None else further[weight])
        for name in read:
            of_events, of_points = (
                each[name] if weight is None else each[name]["weights"][weight] for each in (read, made["histograms"])
            )
            np.testing.assert_allclose(of_events["values"], values[name], rtol=1e-9)
            np.testing.assert_allclose(np.square(of_events["errors"]), variances[name], rtol=1e-9)
            distance = np.array(of_points["values"]) - values[name]
            assert (abs(distance) < 4 * np.hypot(of_points["errors"], of_events["errors"])).all()
    for each in (read["pt"], made["histograms"]["pt"]):
        scales = [each["values"], *(each["weights"][name]["values"] for name in made["weights"] if name != "strong")]
        assert each["scale_band"] == {"low": list(np.min(scales, axis=0)), "high": list(np.max(scales, axis=0))}


@pytest.mark.long
@pytest.mark.parametrize("guide", [(), ("--set", "histograms.mass.accuracy=0.005")])
def test_a_further_weight_gives_the_histogram_of_its_own_run(guide):
    words = ("generate", card(), "--events", 0, "--accuracy", 0.004, *guide)
    varied = hemera(*words, weights__scales=[2])["histograms"]["mass"]["weights"]["MUR2_MUF2"]
    direct = hemera(*words, "--seed", 2, collider__scale="HT")["histograms"]["mass"]
    assert (
        abs(np.subtract(varied["values"], direct["values"])) < 4 * np.hypot(varied["errors"], direct["errors"])
    ).all()


def test_bins_add_up_to_the_cross_section_and_change_no_event():
    plain = hemera("generate", "g g > t t~", "--events", 50, "-o", "plain.lhe")
    filled = hemera("generate", card(), "--events", 50, "-o", "filled.lhe", histograms__pt__accuracy=0.01)
    assert plain["sigma_pb"] == filled["sigma_pb"]
    assert Path("plain.lhe").read_text().split("</init>")[1] == Path("filled.lhe").read_text().split("</init>")[1]
    alone = hemera("generate", "card.toml", "--events", 0)
    plane = alone["histograms"]["plane"]
    assert np.sum(plane["values"]) + sum(plane["flow"]["values"]) == pytest.approx(alone["sigma_pb"], rel=1e-12)


def test_stratified_bins_have_the_closed_form_within_small_errors():
    found = hemera("generate", *MUONS, histograms__c=COSINE | {"bins": 100})["histograms"]["c"]
    pulls = pulls_of(found, muon_pairs(found["axes"][0]["edges"]))
    assert 0.75 < np.std(pulls) < 1.25
    assert abs(pulls).max() < 4


def test_a_bias_and_a_saved_grid_leave_the_histograms_as_they_are():
    words = ("generate", *MUONS)
    settings = {"histograms__c": COSINE, "integration__bias": "1 + pt(lm1)"}
    for flag in ("--save-grid", "--grid"):
        found = hemera(*words, flag, "grid", **settings)["histograms"]["c"]
        assert (abs(pulls_of(found, muon_pairs(found["axes"][0]["edges"]))) < 4).all()
        assert (np.array(found["errors"]) < 0.02 * np.array(found["values"])).all()


def test_a_tail_of_many_decades_reaches_its_accuracy():
    """A cut at a bin's edges gives its integral independently."""
    tail = {"x": "pt(t1)", "bins": 10, "range": [0, 3000], "accuracy": 0.02}
    found = hemera("generate", "g g > t t~", "--events", 0, histograms__pt=tail)["histograms"]["pt"]
    values, errors = np.array(found["values"]), np.array(found["errors"])
    assert values[0] > 1e8 * values[-1]
    assert (errors <= 0.02 * values).all()
    last = hemera("generate", "g g > t t~", "--events", 0, "--accuracy", 0.005, cuts__formulas=["2700 < pt(t1) < 3000"])
    assert abs(values[-1] - last["sigma_pb"]) < 4 * np.hypot(errors[-1], last["error_pb"])


def test_closed_bins_and_undefined_values_are_reported():
    closed = {"x": "pt(lm1)", "edges": [0, 30, 60, 90], "accuracy": 0.05}
    done = run("generate", *MUONS, "--json", histograms={"closed": closed, "root": COSINE | {"x": "sqrt(y(lm1))"}})
    assert "no point fell into 1 bin(s) of the histogram 'closed', such as [60, 90)" in done.stderr
    assert "'root' leaves out" in done.stderr
    result = json.loads(done.stdout)
    root = result["histograms"]["root"]
    assert sum(root["values"] + root["flow"]["values"]) == pytest.approx(result["sigma_pb"] / 2, rel=0.02)


def test_objects_that_only_some_subprocesses_have():
    jets = {"x": "count(j)", "bins": 2, "range": [0, 2]}
    result = hemera(
        "generate",
        "e+ e- > mu+ mu-",
        "--events",
        0,
        process=["e+ e- > mu+ mu-", "e+ e- > u u~"],
        histograms={
            "count": jets,
            "second": {"x": "pt(j2)", "edges": [0, 1e4]},
            "veto": jets | {"select": "not pt(j1) > 0"},
        },
    )
    found = result["histograms"]
    # With a single axis of strata, the histograms have passes that the cross section lacks.
    cells = [(found["count"]["values"][0], found["count"]["errors"][0])]
    cells.append((found["second"]["values"][0], found["second"]["errors"][0]))
    for cell, part in zip(cells, result["subprocesses"], strict=True):
        assert_agree(cell, (part["sigma_pb"], part["error_pb"]))
    muons, quarks = (pytest.approx(value, rel=1e-12) for value, _ in cells)
    assert (found["count"]["values"], found["count"]["flow"]["values"]) == ([muons, 0], [0, quarks])
    assert found["second"]["flow"]["values"] == [0, 0]
    assert (found["veto"]["values"], found["veto"]["flow"]["values"]) == ([muons, 0], [0, 0])


DEMANDING = ("generate", "card.toml", "--events", 0, "--accuracy", 0.05, "--set", "histograms.mass.accuracy=0.02")


@pytest.mark.long
def test_further_weights_have_the_same_bits_on_any_threads_and_after_a_resume():
    card(TOPS + "[weights]\nscales = [2]\n")
    whole = hemera(*DEMANDING, "--threads", 1)
    assert hemera(*DEMANDING, "--threads", 3)["histograms"] == whole["histograms"]
    kill_at(300_000, "journal", *DEMANDING, "--journal", "journal")
    resumed = hemera(*DEMANDING, "--journal", "journal", "--statistics")
    assert resumed["statistics"]["items_from_journal"] > 0
    assert resumed["histograms"] == whole["histograms"]


@needs_mpi
@pytest.mark.long
def test_ranks_give_the_same_bits():
    card(TOPS + "[weights]\nscales = [2]\n")
    assert result_on(2, *DEMANDING, "--threads", 1)["histograms"] == hemera(*DEMANDING)["histograms"]


@pytest.mark.long
def test_a_gpus_kernels_fill_large_histograms_as_the_cpu_does():
    if run("generate", *MUONS, "--backend", "opencl").returncode != 0:
        pytest.skip("there is no OpenCL device")
    plane = COSINE | {"bins": 40, "y": "phi(lm1)", "y_bins": 30, "y_range": [-3, 3]}
    settings = {"histograms": {"c": COSINE | {"accuracy": 1e-3}, "plane": plane}}
    cpu, device = (hemera("generate", *MUONS, "--backend", name, **settings) for name in ("cpu", "opencl"))
    assert device["backend"] == "opencl"
    for name, own in cpu["histograms"].items():
        for key in ("values", "errors"):
            np.testing.assert_allclose(device["histograms"][name][key], own[key], rtol=1e-6)


@pytest.mark.long
def test_the_sampler_for_many_jets_and_the_guided_channels_agree():
    spectrum = {"x": "pt(j1)", "edges": [20, 40, 80, 160, 320]}
    both = {"plain": spectrum, "guided": spectrum | {"accuracy": 0.01}}
    found = hemera("generate", "g g > t t~ g g", "--events", 0, "--accuracy", 0.01, histograms=both)["histograms"]
    plain, guided = found["plain"], found["guided"]
    assert plain["values"] != guided["values"]
    assert (abs(np.subtract(plain["values"], guided["values"])) < 4 * np.hypot(plain["errors"], guided["errors"])).all()


def test_madgraphs_events_with_several_numbers_of_jets():
    path = shared("production/mlm_w012.lhe.gz")
    histograms = {
        "jets": {"x": "count(j)", "bins": 3, "range": [0, 3]},
        "second": {"x": "pt(j2)", "edges": [0, 40, 90]},
    }
    found = hemera("histogram", card(""), path, histograms=histograms)["histograms"]
    events = read_events(path)
    jets = [pt(event.outgoing(*JETS)) for event in events]
    each = events[0].weight / len(events)
    np.testing.assert_allclose(found["jets"]["values"], np.array([660, 242, 98]) * each)
    second = [own[1] for own in jets if len(own) == 2]
    np.testing.assert_allclose(found["second"]["values"], np.histogram(second, [0, 40, 90])[0] * each)


FOREIGN = """<LesHouchesEvents version="3.0">
<header><initrwgt>
<weight id='1'> renscfact=2d0 facscfact=1d0 </weight>
<weight id='a b/c'> lhapdf=1 </weight>
</initrwgt></header>
<init>
2212 2212 6500 6500 -1 -1 -1 -1 {strategy} 1
{sigma} 1 1 1
</init>
{events}</LesHouchesEvents>
"""
FOREIGN_EVENT = """<event>
6 1 {weight} 90 0 0.1
2 -1 0 0 0 0 0 0 100 100 0 0 9
-2 -1 0 0 0 0 0 0 -100 100 0 0 9
23 2 1 2 0 0 {px} 0 0 200 0 0 9
11 1 3 3 0 0 {px} 30 0 100 0 0 9
-11 1 3 3 0 0 0 -30 0 100 0 0 9
1000022 1 1 2 0 0 -{px} 0 0 100 50 0 9
<rwgt><wgt id='1'> 1 </wgt><wgt id='a b/c'> 100 </wgt></rwgt>
</event>
"""


@pytest.mark.parametrize(("strategy", "sigma", "factor"), [(-4, 2.1, 0.5), (-4, 4, 1), (-4, -1, 0.5), (3, 40, 10)])
def test_a_foreign_files_normalisation_resonances_and_weights(strategy, sigma, factor):
    events = FOREIGN_EVENT.format(weight=6, px=10) + FOREIGN_EVENT.format(weight=-2, px=70)
    Path("in.lhe").write_text(FOREIGN.format(strategy=strategy, sigma=sigma, events=events))
    found = hemera("histogram", card(""), "in.lhe", histograms__z={"x": "pt(z1)", "edges": [0, 50, 100]})["histograms"]
    assert (found["z"]["values"], found["z"]["errors"]) == ([6 * factor, -2 * factor], [6 * factor, 2 * factor])
    assert found["z"]["scale_band"] == {"low": [factor, -2 * factor], "high": [6 * factor, factor]}
    assert found["z"]["weights"]["a b/c"]["values"] == [100 * factor] * 2


def written(name):
    words = ("generate", card(), "--events", 0, "--accuracy", 0.02, "--histograms", name)
    return hemera(*words, weights__scales=[2])


@needs_root
def test_uproot_reads_what_python_gets():
    uproot, engine = pytest.importorskip("uproot"), pytest.importorskip("hemera")
    pytest.importorskip("hist")
    result = engine.Result(written("plots.root"))
    with uproot.open("plots.root") as file:
        for name in result.histograms:
            for folder, weight in (("", None), ("weight-MUR2_MUF2/", "MUR2_MUF2")):
                stored, own = file[folder + name], result.hist(name, weight)
                np.testing.assert_array_equal(stored.values(flow=True), own.values(flow=True))
                np.testing.assert_allclose(stored.variances(flow=True), own.variances(flow=True), rtol=1e-14)
                for theirs, ours in zip(stored.axes, own.axes, strict=True):
                    np.testing.assert_allclose(theirs.edges(), ours.edges, rtol=1e-14)
                    assert theirs.member("fTitle") == ours.label


def test_threads_give_the_same_bits():
    card()
    assert hemera(*DEMANDING, "--threads", 3)["histograms"] == hemera(*DEMANDING, "--threads", 1)["histograms"]


def test_the_json_file_and_the_report():
    result = written("plots.json")
    assert json.loads(Path("plots.json").read_text()) == {"version": 1, "histograms": result["histograms"]}
    Path("run.json").write_text(json.dumps(result))
    hemera("report", "run.json", "-o", "report.html")
    page = Path("report.html").read_text()
    assert "plane, projected" in page
    assert f"{result['histograms']['pt']['values'][0] / 30:.12f}"[:8] in page


def test_the_rows_of_a_yoda_file():
    result = written("plots.yoda")["histograms"]
    blocks = {block.split()[1]: block for block in Path("plots.yoda").read_text().split("BEGIN ")[1:]}
    for name, own in result.items():
        for suffix, contents in (("", own), ("[MUR2_MUF2]", own["weights"]["MUR2_MUF2"])):
            rows = np.loadtxt(blocks[f"/HEMERA/{name}{suffix}"].split("numEntries\n")[2].split("END")[0].splitlines())
            first = 2 * len(own["axes"])
            assert list(np.unique(rows[:, :2])) == own["axes"][0]["edges"]
            assert list(rows[:, first]) == list(np.ravel(contents["values"]))
            np.testing.assert_allclose(rows[:, first + 1], np.ravel(contents["errors"]) ** 2)


def test_python_fills_from_points_and_from_events():
    engine = pytest.importorskip("hemera")
    pytest.importorskip("hist")
    histograms = {"c": COSINE}
    made = engine.generate(MUONS[0], events=2000, collider={"sqrt_s": 100}, cuts={}, histograms=histograms)
    read = engine.histogram(events=made, histograms=histograms, histogram_file="plots.json")
    for result in (made, read):
        found = result.hist("c")
        assert (abs(found.values() - muon_pairs(found.axes["x"].edges)) < 4 * np.sqrt(found.variances())).all()
    assert Path(read.histogram_file).samefile("plots.json")
    with pytest.raises(ValueError, match="no histogram 'd', only c"):
        made.hist("d")
    with pytest.raises(ValueError, match="no weight 'up'"):
        made.hist("c", "up")
    pytest.importorskip("matplotlib")
    assert made.plot().axes[0].get_xlabel() == COSINE["x"]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("bins = 3\nrange = [0, 1]", ["card.toml:3", "needs the key 'x'"]),
        ("x = 'HT'\nbins = 3", ["card.toml:3", "either bins and range"]),
        ("x = 'HT'\nbins = 3\nedges = [0, 1]", ["card.toml:3", "edges alone"]),
        ("x = 'HT'\nedges = [0, 2, 2]", ["card.toml:4", "rising"]),
        ("x = 'HT'\nbins = 3\nrange = [0, 1]\nlog = true", ["card.toml:5", "above zero"]),
        ("x = 'HT'\nedges = [0, 1]\ny_bins = 3", ["card.toml:5", "second formula"]),
        ("x = 'HT'\nedges = [0, 1]\nselct = 'HT > 0'", ["card.toml:5", "'select'"]),
        ("x = 'HT'\nedges = [0, 1]\nselect = 'HT'", ["card.toml:5", "condition"]),
        ("x = 'pt(j1)'\nedges = [0, 1]", ["card.toml:3", "'j1', which no subprocess has"]),
        ("x = 'pt(q1)'\nedges = [0, 1]", ["card.toml:3", "unknown object 'q1'"]),
        ("x = 'count(t1)'\nedges = [0, 1]", ["card.toml:3", "count(j, 30)"]),
        ("x = 'HT'\nbins = 200\nrange = [0, 1]\ny = 'HT'\ny_bins = 200\ny_range = [0, 1]", ["more than 20000 bins"]),
    ],
)
def test_bad_definitions_are_refused(lines, words):
    assert_refused(run("generate", card(f"process = 'g g > t t~'\n[histograms.h]\n{lines}\n")), *words)


def test_what_cannot_be_filled_or_written_is_refused():
    assert_refused(run("generate", card(), "--histograms", "plots.txt"), "plots.txt", ".root, .yoda or .json")
    assert_refused(run("generate", "g g > t t~", "--histograms", "plots.json"), "no histograms")
    assert_refused(run("generate", "card.toml", "--histograms", "a.json", "--save-grid", "a.json"), "would replace")
    assert_refused(run("generate", "card.toml", "--gridpack", "pack"), "gridpack only makes events")
    assert_refused(run("generate", "card.toml", "--events", 0, integration__method="grid"), "regular grid")
    assert_refused(run("histogram", "card.toml", "card.toml"), "Les Houches")


@pytest.mark.parametrize(
    ("process", "collider", "formula"),
    [
        ("u u~ > z", {"energies": [6500, 1000]}, "y(z1)"),
        ("e+ e- > z h", {"energies": [200, 100], "pdf": "isr", "scale": 250}, "y(z1)"),
        ("e+ e- > z h", {"sqrt_s": 250, "energy_spread": 0.05, "polarisation": [0.3, -0.8]}, "y(z1 + h1) * 30"),
    ],
)
def test_points_and_events_of_moving_beams_fill_alike(process, collider, formula):
    histogram = {"x": formula, "edges": [-9, -0.5, 0, 0.5, 1, 9]}
    words = ("generate", process, "--events", 3000, "--accuracy", 0.01, "-o", "events.lhe")
    from_points = hemera(*words, collider=collider, histograms__y=histogram)["histograms"]["y"]
    from_events = hemera("histogram", card(""), "events.lhe", histograms__y=histogram)["histograms"]["y"]
    errors = np.hypot(from_points["errors"], from_events["errors"]) + sum(from_points["values"]) / 3000
    assert (np.abs(np.subtract(from_points["values"], from_events["values"])) < 4 * errors).all()

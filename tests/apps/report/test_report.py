"""Tests the pages of `hemera report`: their text, and the data of their plots."""

import html
import json
import re
import shutil
import subprocess
import tomllib
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from support import DATA, HEMERA, JETS, ROOT, hemera, mass, pt, read_events, read_weights, run, shared

pytestmark = pytest.mark.skipif(
    not (HEMERA.parent.parent / "share/hemera/report/plotly.min.js").exists(), reason="built without Plotly"
)


class Page(HTMLParser):
    def __init__(self, *words):
        super().__init__()
        self.tags, self.text, self.charts = [], "", {}
        self.feed(Path(hemera("report", *words)["output"]).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        tag, attributes = self.tags[-1] if self.tags else ("", {})
        if attributes.get("id") == "charts" and data.strip():
            for chart in json.loads(data):
                self.charts[chart["layout"]["title"]["text"], chart["layout"]["xaxis"]["title"]["text"]] = chart["data"]
        elif tag not in ("script", "style"):
            self.text += data + " "

    def count(self, wanted):
        return sum(tag == wanted for tag, _ in self.tags)


def saved(name, *words, **settings):
    result = hemera(*words, **settings)
    Path(name).write_text(json.dumps(result))
    return result


def area(trace):
    return np.dot(np.diff(trace["x"]), trace["y"][:-1])


def test_a_generation_from_its_events_or_its_json():
    result = saved("run.json", "generate", "p p > t t~ j", "--events", 3000, weights__scales=[0.5, 1, 2])
    page = Page("events.lhe.gz")
    assert f"{result['sigma_pb']:.1f} ± {result['error_pb']:.1f} pb" in page.text
    assert f"{result['efficiency']:.1%}" in page.text
    assert 'process = ["p p > t t~ j"]' in page.text
    assert all(name in page.text for part in result["subprocesses"] for name in part["names"])
    assert page.count("svg") == 8
    assert not any({"src", "href"} & set(attributes) for _, attributes in page.tags)

    low, high, central, _ = page.charts["Rapidity of the t", "rapidity"]
    assert area(central) == pytest.approx(result["sigma_pb"], rel=0.012)
    assert area(high) == pytest.approx(max(result["weights"].values()), rel=0.03)
    assert area(low) == pytest.approx(min(result["weights"].values()), rel=0.03)
    assert min(page.charts["pT of the leading jet", "pT / GeV"][2]["x"]) == 20
    *_, measuring, adapting = page.charts["Estimate of each pass", "pass"]
    assert len(measuring["y"]) == result["iterations"] and len(adapting["y"]) >= 6
    assert Page("run.json").charts == page.charts


@pytest.mark.parametrize(
    "process, propagators",
    [("e+ e- > mu+ mu- / a", ["z"]), ("e+ e- > ve ve~ h $$ z", ["w", "w"]), ("t > b e+ ve", ["w"]), ("u u~ > z", [])],
)
def test_a_lone_diagram_has_its_propagators(process, propagators):
    result = saved("run.json", "generate", process, "--events", 0)
    (diagram,) = result["report"]["diagrams"]
    assert diagram["share"] == pytest.approx(1)
    assert [name[0] for legs, name, *_ in diagram["lines"] if legs.bit_count() > 1] == propagators
    page = Page("run.json")
    assert page.count("polyline") == len(process.split(" /")[0].split(" $")[0].split()) - 1 + len(propagators)
    assert page.count("circle") == len(propagators) + 1


def test_events_of_another_generator_get_distributions():
    page = Page(shared("events/ttbar_dilepton_mt173.lhe.gz"))
    masses, _ = page.charts["Mass of the t", "mass / GeV"]
    assert masses["x"][np.argmax(masses["y"])] == pytest.approx(173, abs=1)


def test_weights_and_their_roc():
    card, events = ROOT / "examples/weigh/ttbar_reference.toml", DATA / "ttbar_weights.csv"
    saved("run.json", "weigh", card, events, "--accuracy", 0.1, "-o", "signal.csv")
    hemera("weigh", card, events, "--accuracy", 0.1, "-o", "<b>other.csv", model__parameters__MT=190)
    page = Page("run.json", "<b>other.csv")
    expected = hemera("roc", "--signal", "signal.csv", "--background", "<b>other.csv", "--by", "ttbar")["auc"]
    assert f"{expected:.2f}" in page.text and "hypothesis.ttbar.process" in page.text
    (curve,) = page.charts["ROC", "background efficiency"]
    assert np.dot(np.diff(curve["x"]), curve["y"][1:]) == pytest.approx(expected)
    traces = page.charts["ttbar", "log₁₀ of the weight"]
    assert [(trace["name"], sum(trace["y"][:-1])) for trace in traces] == [("signal.csv", 8), ("&lt;b&gt;other.csv", 8)]
    assert page.count("b") == 0


def fitted():
    np.save("x.npy", np.random.default_rng(1).normal(0.5, 1, 5000))
    return saved("fit.json", "fit", ROOT / "examples/fit/gaussian.toml", "x.npy", "--minos", "--profile", "sigma")


def test_a_fit_with_its_curves(minuit):
    result = fitted()
    page = Page("fit.json")
    assert "{value:.3f} ± {error:.3f}".format(**result["parameters"]["mean"]) in page.text
    model, data, pulls = page.charts["", "x"]
    assert sum(data["y"]) == 5000
    assert max(model["y"]) == pytest.approx(max(data["y"]), rel=0.15)
    profile, parabola = page.charts["sigma", "sigma"]
    assert profile["y"] == result["profiles"]["sigma"]["delta_nll"]
    assert len(page.charts["mean", "mean"]) == 1


def test_a_fit_with_contours_yields_and_tests(minuit):
    np.save("data.npy", np.random.default_rng(1).normal(0.5, 1, 5000))
    card = ROOT / "examples/fit/gaussian.toml"
    flags = ("--contours", "mean:sigma", "--goodness", "--restarts", 2)
    settings = ("--set", "derived.ratio='mean / sigma'", "--set", "ranges.core={x = [0, 1]}")
    result = saved("fit.json", "fit", card, "data.npy", *flags, *settings)
    page = Page("fit.json")
    assert "{value:.3f} ± {error:.3f}".format(**result["derived"]["ratio"]) in page.text
    assert all(words in page.text for words in ("Events in the range core", "Goodness of fit", "Minima"))
    inner, _ = page.charts["", "mean"]
    assert inner["y"][:-1] == [sigma for _, sigma in result["contours"][0]["points"]]


def test_a_results_card_is_toml_with_the_settings():
    card, events = ROOT / "examples/weigh/ttbar_reference.toml", DATA / "ttbar_weights.csv"
    shown = hemera("weigh", card, events, accuracy=0.3)["report"]["card"]
    assert tomllib.loads(shown) == tomllib.loads(card.read_text()) | {"accuracy": 0.3}


def test_a_users_text_stays_text():
    result = saved("run.json", "generate", "u u~ > z", "--events", 0)
    attack = "</script></pre><img src=x>"
    result["subprocesses"][0]["names"] = [attack]
    result["report"]["card"] += attack
    result["report"]["diagrams"][0]["lines"][0][1] = attack
    Path("run.json").write_text(json.dumps(result))
    page = Page("run.json")
    assert (page.count("img"), page.count("script"), page.text.count(attack)) == (0, 3, 3)


def tracked(*words):
    card = ROOT / "examples/tracks/simple.toml"
    hemera("simulate", card, "--events", 4, simulation__pile_up=10)
    return saved("tracks.json", "tracks", card, "events", *words)


def test_tracks_with_their_scores_and_an_event():
    result = tracked("--truth", "--counts", "counts.csv")
    page, truth = Page("tracks.json"), result["truth"]
    assert f"{truth['efficiency']:.2%}" in page.text and f"{truth['parameters']['d0']['pull_width']:.3f}" in page.text
    bins = [part for part in truth["by_eta"] if part["particles"] >= 10]
    (drawn,) = page.charts["Efficiency", "η"]
    assert drawn["x"] == [part["low"] + 0.25 for part in bins]
    assert drawn["y"] == pytest.approx([100 * part["efficiency"] for part in bins])
    bins = [part for part in truth["by_pt"] if part["found"] >= max(10, part["particles"] / 2)]
    resolutions = [part["parameters"]["z0"]["resolution"] for part in bins]
    assert page.charts["Resolution of z0", "pT in GeV"][0]["y"] == resolutions
    first = np.genfromtxt("counts.csv", delimiter=",", names=True, usecols=range(11))[0]
    assert page.count("circle") == 2 * first["hits"]
    assert sum(attributes.get("stroke-width") == "0.6" for _, attributes in page.tags) == 2 * first["tracks"]


def test_tracks_without_truth_have_only_their_event():
    result = tracked()
    page = Page("tracks.json")
    assert (page.count("svg"), page.count("circle"), page.charts) == (2, 0, {})
    assert all(100 < end * np.hypot(1, slope) < 700 for *_, slope, _, end in result["report"]["event"]["tracks"])


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "empty"),
        ("x,y\n1,2\n", "neither LHE nor a table of weights"),
        ('{"me2": [1]}', "no result of generate"),
        ('{"report": {"version": 1', "not a result as Hemera writes it"),
        ('{"report": {"version": 1, "command": "fit"}}', "not a result as Hemera writes it"),
        ('{"report": {"version": 2}}', "newer Hemera"),
    ],
)
def test_other_files_are_refused(content, message):
    Path("given").write_text(content)
    done = run("report", "given")
    assert (done.returncode, "given" in done.stderr, message in done.stderr) == (2, True, True), done.stderr
    assert not Path("report.html").exists()


@pytest.mark.long
def test_a_browser_draws_every_plot(minuit):
    browser = shutil.which("chromium") or pytest.skip("there is no Chromium")
    hemera("generate", "p p > t t~", "--events", 500)
    fitted()
    tracked("--truth")
    hemera("generate", "p p > t t~", "--events", 500, "-o", "other.lhe", weights__scales=[0.5, 1, 2])
    page = Page("events.lhe.gz", "other.lhe", "fit.json", "tracks.json")
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--virtual-time-budget=20000",
        "--dump-dom",
    ]
    drawn = subprocess.check_output([browser, *flags, Path("report.html").absolute().as_uri()], text=True)
    assert len(re.findall(r'class="chart js-plotly-plot"', drawn)) == sum(
        tag == ("div", {"class": "chart"}) for tag in page.tags
    )


def drawn_sample(traces, name, axis=None):
    """Returns the edges, the values, the errors and any band of one sample in a chart, or in its ratio panel."""
    *band, steps, bars = (trace for trace in traces if trace["name"] == name and trace.get("yaxis") == axis)
    numbers = (steps["x"], steps["y"][:-1], bars["error_y"]["array"], [trace["y"][:-1] for trace in band])
    return [np.array(each, dtype=float) for each in numbers]


def assert_histogram(page, title, name, values, weights):
    (traces,) = (traces for (each, _), traces in page.charts.items() if each == title)
    edges, density, errors, _ = drawn_sample(traces, name)
    assert density * np.diff(edges) == pytest.approx(np.histogram(values, edges, weights=weights)[0]), title
    assert (errors * np.diff(edges)) ** 2 == pytest.approx(np.histogram(values, edges, weights=weights**2)[0]), title
    assert ((edges[0] <= values) & (values <= edges[-1])).mean() > 0.98


def momenta_of(events, *codes):
    """The first index is the place by falling pT, and the second the event."""
    return np.array([event.outgoing(*codes) for event in events]).swapaxes(0, 1)


def eta(p):
    return -np.log(np.tan(np.arctan2(pt(p), p[..., 3]) / 2))


def phi_gap(p, q):
    return np.abs(np.angle((p[..., 1] + 1j * p[..., 2]) / (q[..., 1] + 1j * q[..., 2])))


def normalised_weights(events, total):
    weights = np.array([event.weight for event in events])
    return weights * total / weights.sum()


def test_the_plots_show_what_an_experiment_sees():
    process = "u u > w+ w+ d d QCD=0, w+ > e+ ve"
    result = hemera("generate", process, "--events", 400, "--accuracy", 0.1)
    page, events = Page("events.lhe.gz"), read_events("events.lhe.gz")
    leptons, jets, neutrinos = momenta_of(events, -11), momenta_of(events, *JETS), momenta_of(events, 12)
    expected = {
        "pT of the leading lepton": pt(leptons[0]),
        "Pseudorapidity of the second lepton": eta(leptons[1]),
        "pT of the leading lepton pair": pt(leptons.sum(0)),
        "Δφ of the leading lepton pair": phi_gap(*leptons),
        "Mass of the leading jet pair": mass(jets.sum(0)),
        "Δη of the leading jet pair": np.abs(eta(jets[0]) - eta(jets[1])),
        "ΔR of the leading lepton and jet": np.hypot(eta(leptons[0]) - eta(jets[0]), phi_gap(leptons[0], jets[0])),
        "Missing transverse momentum": pt(neutrinos.sum(0)),
        "Mass of all visible particles": mass(leptons.sum(0) + jets.sum(0)),
    }
    for title, values in expected.items():
        assert_histogram(page, title, "events.lhe.gz", values, normalised_weights(events, result["sigma_pb"]))
    assert not [title for title, _ in page.charts if re.search(r"\bve\b|Missing mass", title)]


def test_a_muon_collider_has_energies_and_a_missing_mass():
    result = hemera("generate", "mu+ mu- > vm vm~ a", "--events", 300, "--accuracy", 0.1, collider__sqrt_s=3000)
    page, events = Page("events.lhe.gz"), read_events("events.lhe.gz")
    weights, energies = normalised_weights(events, result["sigma_pb"]), momenta_of(events, 22)[0, :, 0]
    assert_histogram(page, "Energy of the leading photon", "events.lhe.gz", energies, weights)
    assert_histogram(page, "Missing mass", "events.lhe.gz", np.sqrt(3000 * (3000 - 2 * energies)), weights)
    assert ("Mass of all visible particles", "mass / GeV") not in page.charts


def test_runs_are_overlaid_with_their_ratios_and_bands():
    names = ["a/events.lhe", "<b>/events.lhe"]
    totals = []
    for name, energy, count in zip(names, (13000, 27000), (400, 300), strict=True):
        Path(name).parent.mkdir()
        words = ["u u~ > a a g", "--events", count, "--accuracy", 0.1, "-o", name]
        totals.append(hemera("generate", *words, collider__sqrt_s=energy, weights__scales=[0.5, 1, 2])["sigma_pb"])
    hemera("generate", "t > b e+ ve", "--events", 50, "-o", "decay.lhe")
    page = Page(names[0], names[1])
    assert f"{totals[1] / totals[0]:.4g}" in page.text and page.count("b") == 0
    traces = page.charts["Mass of the leading photon pair", "mass / GeV"]
    reference = drawn_sample(traces, names[0])[1]
    filled = reference > 0
    for name, total in zip(names, totals, strict=True):
        events, label = read_events(name), html.escape(name)
        masses, weights = mass(momenta_of(events, 22).sum(0)), normalised_weights(events, total)
        assert_histogram(page, "Mass of the leading photon pair", label, masses, weights)
        edges, *upper = drawn_sample(traces, label)
        own, further = read_weights(name)
        varied = [np.histogram(masses, edges, weights=weights * each / own)[0] for each in further.values()]
        assert upper[2] * np.diff(edges) == pytest.approx(np.array([np.min(varied, 0), np.max(varied, 0)]))
        _, *lower = drawn_sample(traces, label, "y2")
        for ratio, numerator in zip(lower, upper, strict=True):
            assert ratio[..., filled] == pytest.approx(numerator[..., filled] / reference[filled])
        assert np.isnan(lower[0][~filled]).all()

    done = run("report", names[0], "decay.lhe")
    assert "decay.lhe is not overlaid" in done.stderr and "Comparison" not in Path("report.html").read_text()[:5000]


@pytest.mark.parametrize(
    "name, total",
    [("pythia-6.413-ttbar", 5.220106 + 0.2602564), ("whizard-3.1.4-eeWW", 7.19887), ("sherpa-3.0.1-eejjj", 1)],
)
def test_another_generators_events_are_normalised_by_its_header(name, total):
    page = Page(shared(f"files/pylhe-testfile-{name}.lhe"))
    steps, _ = next(
        traces for (title, _), traces in page.charts.items() if re.match("pT of the (leading jet|w)", title)
    )
    assert area(steps) == pytest.approx(total, rel=1e-5)
    assert ("shares of the events" in page.text) == (total == 1)


def test_the_cards_histograms_are_overlaid():
    result = hemera("generate", "u u~ > z", "--events", 0, histograms__rapidity={"x": "y(z1)", "edges": [-1, 0, 1]})

    def save(name, edges, values, **more):
        axes = [{"formula": "pt(z1)", "edges": edges, "log": False}]
        histogram = {"axes": axes, "select": "", "unit": "pb", "values": values, "errors": [0.5, 1]} | more
        Path(name).write_text(json.dumps(result | {"histograms": {"spectrum": histogram}}))
        return name

    first = save("first.json", [0, 10, 30], [4, 2])
    second = save("second.json", [0, 10, 30], [6, 1], scale_band={"low": [5, 0.5], "high": [8, 3]})
    page = Page(first, second, save("other.json", [0, 20, 30], [4, 2]))
    traces = page.charts["spectrum", "pt(z1)"]
    assert drawn_sample(traces, second)[1] == pytest.approx([0.6, 0.05])
    _, ratios, errors, band = (each.tolist() for each in drawn_sample(traces, second, "y2"))
    assert (ratios, errors, band) == ([1.5, 0.5], [0.125, 0.5], [[1.25, 0.25], [2, 1.5]])
    assert "'spectrum' of other.json is not overlaid" in page.text
    done = run("report", first, save("bad.json", [0, 10], [4, 2]))
    assert (done.returncode, "bad.json: the bins of the histogram 'spectrum'" in done.stderr) == (2, True)

"""Histograms from NumPy, hist and uproot, in each place of a fit card that takes one."""

import pickle
from pathlib import Path

import hemera
import numpy as np
import pytest
from scipy import special, stats

from support import ROOT

GAUSSIAN = ROOT / "examples/fit/gaussian.toml"
RANDOM = np.random.default_rng(1)
X, Y = RANDOM.normal([[0.5], [-1]], [[1.5], [2]], (2, 4000))
EDGES = np.array([-10, -2, -1, 0, 0.5, 1, 2, 4, 10])
COUNTS = np.histogram(X, EDGES)[0]
WHOLE = {"observables": {"x": [-10, 10]}}


def half_deviance(counts, expected):
    return np.sum(special.kl_div(counts, expected))


def shares(edges, mean, sigma):
    integrals = np.diff(stats.norm.cdf(edges, mean, sigma))
    return integrals / integrals.sum()


def as_hist(contents, *edges, variances=None):
    hist = pytest.importorskip("hist")
    made = hist.Hist(*map(hist.axis.Variable, edges), storage=hist.storage.Weight())
    made[...] = np.stack([contents, contents if variances is None else variances], axis=-1)
    return made


def as_boost(contents, *edges):
    boost = pytest.importorskip("boost_histogram")
    made = boost.Histogram(*map(boost.axis.Variable, edges))
    made[...] = contents
    made.fill(*[[1e3]] * len(edges))
    return made


def as_uproot(contents, *edges):
    uproot = pytest.importorskip("uproot")
    with uproot.recreate("histogram.root") as file:
        file["h"] = (np.asarray(contents, float), *edges)
    with uproot.open("histogram.root") as file:
        return file["h"]


def as_dictionary(contents, *edges):
    return {"contents": contents, "edges": edges[0] if len(edges) == 1 else edges}


@pytest.fixture(params=[lambda *arrays: arrays, as_dictionary, as_hist, as_boost, as_uproot])
def make(request):
    return request.param


def test_a_histogram_is_the_data_of_a_likelihood_and_of_its_pickle(make):
    likelihood = hemera.Likelihood(GAUSSIAN, make(COUNTS, EDGES))
    exact = half_deviance(COUNTS, COUNTS.sum() * shares(EDGES, 0.4, 1.3))
    assert likelihood(0.4, 1.3) == pytest.approx(exact, rel=1e-8)
    assert pickle.loads(pickle.dumps(likelihood))(0.4, 1.3) == likelihood(0.4, 1.3)


@pytest.mark.parametrize("other", [EDGES[[0, 2, 4, -1]], EDGES], ids=["oblong", "square"])
def test_a_histogram_may_have_two_axes(make, other):
    counts = np.histogram2d(X, Y, [EDGES, other])[0]
    densities = {
        "peak": {"of": "x"},
        "wide": {"shape": "gaussian", "of": "y", "mean": -1, "sigma": 2},
        "both": {"shape": "product", "of": ["peak", "wide"]},
    }
    settings = {"density": "both", "observables": {"y": [-10, 10]}, "densities": densities}
    exact = half_deviance(counts, counts.sum() * np.outer(shares(EDGES, 0.4, 1.3), shares(other, -1, 2)))
    for data in (make(counts, EDGES, other), np.histogramdd((X, Y), [EDGES, other])):
        assert hemera.Likelihood(GAUSSIAN, data, **settings)(0.4, 1.3) == pytest.approx(exact, rel=1e-7)


def test_each_sample_has_its_histogram_which_replaces_the_cards(make):
    card = GAUSSIAN.read_text().replace('density = "peak"\n', "")
    card += "".join(f'[samples.{name}]\ndensity = "peak"\nhistogram = {{ file = "no.csv" }}\n' for name in "ab")
    Path("card.toml").write_text(card)
    other = np.histogram(Y, EDGES)[0]
    samples = {"a": {"histogram": make(COUNTS, EDGES)}, "b": {"histogram": make(other, EDGES)}}
    exact = sum(half_deviance(counts, counts.sum() * shares(EDGES, 0, 2)) for counts in (COUNTS, other))
    assert hemera.Likelihood("card.toml", samples=samples)(0, 2) == pytest.approx(exact, rel=1e-8)


def test_a_template_and_its_variations_are_histograms(make):
    nominal, up, down = (4000 * shares(EDGES, mean, 1.5) for mean in (0.5, 0.7, 0.4))
    template = {"shape": "template", "histogram": make(nominal, EDGES), "scale": "mu", "errors": False}
    template["variations"] = {"shift": {"up": make(up, EDGES), "down": down}}
    card = WHOLE | {"density": "all", "parameters": {"mu": 1, "shift": 0}, "densities": {"all": template}}
    likelihood = hemera.Likelihood(card, (COUNTS, EDGES))
    for shift, expected in ((0, nominal), (1, up), (-1, down)):
        assert likelihood(1.1, shift) == pytest.approx(half_deviance(COUNTS, 1.1 * expected), rel=1e-9)


def test_the_shape_histogram_takes_one(make):
    parts = {"steps": {"shape": "histogram", "histogram": make(COUNTS, EDGES)}, "flat": {"shape": "polynomial"}}
    parts["all"] = {"shape": "sum", "of": ["steps", "flat"], "fractions": ["f"]}
    likelihood = hemera.Likelihood(WHOLE, X, density="all", parameters={"f": 0.5}, densities=parts)
    steps = stats.rv_histogram((COUNTS, EDGES), density=False).pdf(X)
    assert likelihood(0.9) == pytest.approx(-np.log(0.9 * steps + 0.1 / 20).sum())


def test_variances_go_along(minuit):
    """Events of the weight 3 give the errors of those events, and not of three times as many."""
    plain = hemera.fit(GAUSSIAN, (COUNTS, EDGES)).parameters["mean"]
    weighted = hemera.fit(GAUSSIAN, as_hist(3 * COUNTS, EDGES, variances=9 * COUNTS)).parameters["mean"]
    assert weighted["value"] == pytest.approx(plain["value"], abs=0.01 * plain["error"])
    assert weighted["error"] == pytest.approx(plain["error"], rel=0.03)


def test_lost_variances_get_a_warning():
    hist = pytest.importorskip("hist")
    with pytest.warns(RuntimeWarning, match="data was weighted or scaled"):
        hemera.Likelihood(GAUSSIAN, hist.Hist.new.Variable(EDGES).Double().fill(X, weight=2))


def test_an_axis_of_whole_numbers_has_bins_of_width_one():
    counted = pytest.importorskip("hist").Hist.new.Integer(-10, 10).Double().fill(np.floor(X).astype(int))
    pair = np.histogram(X, 20, (-10, 10))
    assert hemera.Likelihood(GAUSSIAN, counted)(0, 1.5) == hemera.Likelihood(GAUSSIAN, pair)(0, 1.5)


def test_a_tuple_of_numbers_or_of_equal_rows_is_still_events():
    assert hemera.Likelihood(GAUSSIAN, (0.1, 0.2)).ndata == 2
    settings = {"observables": {"x1": [0, 9]}, "densities": {"peak": {"of": "x1"}}}
    for rows in (([0.1, 5], [0.2, 6]), ([0.1, 5], [0.2, 6], [0.3, 7])):
        assert hemera.Likelihood(GAUSSIAN, rows, **settings).ndata == len(rows)


@pytest.mark.parametrize(
    "settings, error, message",
    [
        ({"data": (EDGES, COUNTS)}, ValueError, r"data has contents of the shape \(9,\), but 8 edges"),
        ({"data": np.histogramdd((X, Y, X), 2)}, ValueError, "data has 3 axes"),
        ({"data": (COUNTS * np.nan, EDGES)}, ValueError, "contents"),
        ({"data": (COUNTS, EDGES), "entries": range(3)}, ValueError, "entries selects events"),
        ({"data": (COUNTS, EDGES), "histogram": (COUNTS, EDGES)}, ValueError, "Give one of them"),
        ({"histogram": COUNTS}, TypeError, r"histogram must be a tuple \(contents, edges\)"),
        ({"data": X, "densities": {"peak": (COUNTS, EDGES)}}, TypeError, 'under its key "histogram"'),
    ],
)
def test_bad_histograms_are_refused(settings, error, message):
    with pytest.raises(error, match=message):
        hemera.Likelihood(GAUSSIAN, **settings)


def test_profiles_and_categories_are_refused():
    new = pytest.importorskip("hist").Hist.new
    for bad, message in (
        (new.Regular(2, 0, 1).Mean(), "holds means"),
        (new.StrCategory(["a", "b"]).Double(), "categories"),
        (new.IntCategory([2, 5]).Double(), "categories"),
    ):
        with pytest.raises(ValueError, match=message):
            hemera.Likelihood(GAUSSIAN, bad)

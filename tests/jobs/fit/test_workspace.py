"""Compares fits of templates with what pyhf makes of their workspaces."""

import json
from pathlib import Path

import hemera
import numpy as np
import pytest
from fitting import EXAMPLES, estimate, fit, write_npy
from roofitting import assert_same_fit, fixed, refusal, write_card
from scipy import stats
from test_templates import (
    BACKGROUND,
    COUNTS,
    DOWN,
    EDGES,
    NUISANCE,
    SCALES,
    SIGNAL,
    UP,
    added,
    card_of,
    inline,
    plain,
    shapes,
    template,
)

from support import run

pyhf = pytest.importorskip("pyhf")
iminuit = pytest.importorskip("iminuit")

MU = {"mu": SCALES["mu"]}
RATE = {"up": 1.1, "down": 0.85}


def measured(mean, sigma):
    return {"value": mean, "constraint": [mean, sigma]}


class Exported:
    """Fits a card, and loads its workspace, which pyhf checks against its schema."""

    def __init__(self, card, *words, renamed=None):
        self.result = fit(card, *words, "--workspace", "workspace.json")
        self.workspace = pyhf.Workspace(json.loads(Path("workspace.json").read_text()))
        self.model = self.workspace.model()
        self.data = self.workspace.data(self.model)
        self.config = self.model.config
        # Each of the card's parameters has a name in pyhf, and is offset + unit * its value there.
        known = {name: (name, 0, 1) for name in self.result["parameters"] if name in self.config.parameters}
        self.names = known | (renamed or {})

    def minimum(self, **values):
        """Minimises pyhf's -ln L from the workspace's own start, with the given parameters of the card fixed."""
        minuit = iminuit.Minuit(lambda point: -self.model.logpdf(point, self.data)[0], self.config.suggested_init())
        minuit.errordef, minuit.tol = 0.5, 1e-4
        minuit.limits, minuit.fixed, minuit.errors = self.config.suggested_bounds(), self.config.suggested_fixed(), 0.05
        for name, value in values.items():
            own, offset, unit = self.names[name]
            minuit.fixto(self.config.par_slice(own).start, (value - offset) / unit)
        if minuit.nfit > 0:
            assert minuit.migrad().valid
        return minuit

    def nll(self, **values):
        return -self.model.logpdf(np.array(self.minimum(**values).values), self.data)[0]

    def estimates(self):
        minuit = self.minimum().hesse()
        found = {}
        for name, (own, offset, unit) in self.names.items():
            i = self.config.par_slice(own).start
            if not minuit.fixed[i]:
                found[name] = offset + unit * minuit.values[i], unit * minuit.covariance[i, i] ** 0.5
        return found


def assert_same_likelihood(card, *words, **options):
    """Compares the fits, and the rise of -ln L at two points that lie several errors from the minimum."""
    exported = Exported(card, *words, **options)
    assert_same_fit(exported.result, exported.estimates())
    likelihood = hemera.Likelihood(card, *words, threads=1)
    best = {name: estimate(exported.result, name) for name in likelihood.start}
    differences = []
    for distance in (0, 2, -1.5):
        point = {name: value + distance * error * (-1) ** i for i, (name, (value, error)) in enumerate(best.items())}
        theirs = exported.nll(**{name: point[name] for name in exported.names})
        differences.append(likelihood(*point.values()) - theirs)
    print(f"-ln L differs by {np.ptp(differences):.1e}")
    assert np.ptp(differences) < 1e-5
    return exported


def test_the_example_has_the_same_likelihood():
    exported = Exported(EXAMPLES / "templates.toml")
    assert_same_fit(exported.result, exported.estimates())
    assert exported.config.poi_name == "mu"
    assert exported.config.param_set("mu").suggested_bounds == [[0, 10]]


@pytest.mark.parametrize("shift", [0.5, 2.5, -2.5])
@pytest.mark.parametrize("errors", [False, True])
def test_morphing_is_the_same_within_and_beyond_the_variations(shift, errors):
    counts = np.round(20 * (SIGNAL + 1.1**shift * (BACKGROUND + shift * (UP - DOWN) / 2)))
    variations = {"shape": shapes(20 * UP, 20 * DOWN), "rate": RATE}
    densities = added(
        signal=template(20 * SIGNAL, scale="mu", errors=False),
        background=template(20 * BACKGROUND, BACKGROUND, errors=errors, variations=variations),
    )
    parameters = MU | {"shape": NUISANCE, "rate": measured(0.3, 1)}
    result = assert_same_likelihood(card_of(densities, parameters, counts)).result
    assert [abs(estimate(result, name)[0]) > 1 for name in variations] == [abs(shift) > 1] * 2


def test_channels_share_parameters_but_not_the_errors_of_a_template():
    halves = np.array([0, 3.5, 10])
    densities = added(
        signal=template(SIGNAL, scale="mu", errors=False, variations={"jes": RATE}),
        background=template(BACKGROUND, scale="nu", variations={"jes": shapes(UP, DOWN)}),
    )
    densities["twice"] = {"shape": "sum", "of": ["background", "background"]}
    densities["nested"] = {"shape": "sum", "of": ["twice", "signal"]}
    samples = {
        "search": {"histogram": inline(COUNTS)},
        "control": {"density": "background", "histogram": inline([390, 118], halves)},
        "other": {"density": "nested", "histogram": inline([830, 320], halves)},
    }
    exported = assert_same_likelihood(card_of(densities, SCALES | {"jes": NUISANCE}, None, samples=samples))
    assert exported.config.channel_nbins == {"search": 6, "control": 2, "other": 2}


def test_sparse_templates_and_empty_bins():
    """The fifth bin needs a factor above pyhf's own bound, and some contents are negative or have no error."""
    densities = added(
        signal=template([0, 10, 30, 20, 0, 0], [0, 10, 0, 20, 0, 0], scale="mu"),
        background=template([90, 40, -2, 1, 0.5, 0], [90, 40, 4, 1, 25, 0], scale="nu"),
        rare=template([2, 0, 0, 0, 0, 0], [4, 1, 0, 0, 0, 0]),
    )
    exported = assert_same_likelihood(card_of(densities, counts=[101, 48, 33, 0, 9, 0]))
    assert exported.minimum().values[exported.config.par_slice("data.background").start + 4] > 10


def test_a_template_may_be_empty_in_a_channel():
    densities = added(
        signal=template([45, 38], edges=[2, 3.5, 5], scale="mu"), background=template(BACKGROUND, scale="nu")
    )
    samples = {"peak": {"select": "x < 5"}, "sideband": {"select": "x >= 5"}}
    card = write_card(
        {"x": {"range": [0, 10], "bins": EDGES.tolist()}}, SCALES, densities, samples=samples, binned=True
    )
    exported = assert_same_likelihood(card, write_npy(np.repeat(EDGES[:-1] + 0.5, COUNTS)))
    assert exported.config.channel_nbins == {"peak": 4, "sideband": 2}


@pytest.mark.parametrize("last_count", [0, 3])
def test_a_negative_template_in_an_empty_bin_gets_a_warning(last_count):
    variations = {"shape": shapes([170, 110, 95, 60, 41, 0], [150, 130, 95, 60, 41, 3])}
    densities = added(
        signal=template(SIGNAL, scale="mu"), background=template([160, 120, 95, 60, 41, 1], variations=variations)
    )
    card = card_of(densities, MU | {"shape": NUISANCE}, [195, 118, 140, 98, 52, last_count])
    done = run("fit", card, "--workspace", "workspace.json")
    assert done.returncode == 0
    assert ("negative in the empty bin from 7 to 10" in done.stderr) == (last_count == 0)


def test_only_the_fitted_bins_are_written():
    fine_edges = np.sort(np.append(EDGES, EDGES[:-1] + 0.25))
    densities = added(
        signal=template([20, 90], edges=[1, 2.5, 8], scale="mu", errors=False),
        background=template(np.outer(BACKGROUND, [0.3, 0.7]).ravel(), edges=fine_edges, scale="nu"),
    )
    observable = {"range": [[0, 3.5], [5, 10]], "bins": EDGES.tolist()}
    card = write_card({"x": observable}, SCALES, densities, binned=True)
    exported = assert_same_likelihood(card, write_npy(np.repeat(EDGES[:-1] + 0.5, COUNTS)))
    assert exported.workspace.observations == {"data": np.delete(COUNTS, 3).tolist()}


@pytest.mark.parametrize("where", [{}, {"range": "all"}], ids=["fitted", "named"])
def test_yields_normalise_their_templates(where):
    up, down = BACKGROUND + [-9, -2, 1, 4, 6, 0], BACKGROUND + [7, 3, -2, -3, -5, 0]
    densities = {
        "signal": template(SIGNAL, errors=False),
        "background": template(BACKGROUND / 7, BACKGROUND / 490, variations={"shape": shapes(up / 7, down / 7)}),
        "model": {"shape": "sum", "of": ["signal", "background"], "yields": ["ns", "2 * nb"]} | where,
    }
    parameters = {"ns": 100, "nb": 200, "shape": NUISANCE}
    assert_same_likelihood(card_of(densities, parameters, observable=(0, 7), ranges={"all": {"x": [0, 10]}}))


def test_products_may_hold_numbers_fixed_and_derived_parameters():
    densities = added(
        signal=template(SIGNAL, scale="-strength * sqrt(k) / 4", errors=False),
        background=template(BACKGROUND, scale="nu * k * c / pi", variations={"off": RATE}),
    )
    parameters = fixed({"k": 2, "c": 1.5, "off": 0.7}) | {"mu": -1, "nu": 1}
    exported = assert_same_likelihood(card_of(densities, parameters, derived={"strength": "3 * mu * nu"}))
    assert exported.config.poi_name == "mu"
    assert "k" not in exported.config.parameters
    assert exported.config.param_set("c").suggested_fixed == [True]


def constrained_factors(**entries):
    return added(
        signal=template(SIGNAL, scale="mu * efficiency * exposure", errors=False, **entries),
        background=template(BACKGROUND, scale="exposure / 140", variations={"shape": shapes(UP, DOWN)}),
    )


FACTORS = {"efficiency": measured(0.8, 0.1), "exposure": measured(140, 5), "mu": 0.01, "shape": NUISANCE}


def test_constrained_factors_become_lumi_and_pulls():
    card = card_of(constrained_factors(), FACTORS)
    renamed = {"exposure": ("lumi", 0, 1), "efficiency": ("efficiency.pull", 0.8, 0.1)}
    assert assert_same_likelihood(card, renamed=renamed).config.poi_name == "mu"
    done = run("fit", card, "--workspace", "workspace.json")
    assert "exposure is named lumi" in done.stderr and "(efficiency - 0.8) / 0.1" in done.stderr
    assert "The workspace is in workspace.json" in done.stdout


def test_missing_limits_leave_room_around_the_fit():
    exported = assert_same_likelihood(card_of(plain(errors=False), {"mu": 1, "nu": 1}, 300 * COUNTS))
    assert estimate(exported.result, "nu")[0] > 100


def test_a_workspace_may_lack_a_parameter_of_interest():
    densities = {"model": template(SIGNAL + BACKGROUND, variations={"rate": RATE})}
    card = card_of(densities, {"rate": NUISANCE, "unused": NUISANCE})
    notes = run("fit", card, "--workspace", "workspace.json").stderr
    assert "no parameter of interest" in notes and "leaves out unused" in notes
    assert Exported(card).config.poi_name is None


def test_cls_follows_from_the_likelihood_of_the_fit():
    """The asymptotic CLs of Cowan, Cranmer, Gross and Vitells needs four fits, of the data and of the Asimov data."""

    def write(counts, background, rate):
        densities = added(
            signal=template(SIGNAL, scale="mu", errors=False),
            background=template(BACKGROUND, BACKGROUND / 4, variations={"rate": RATE}) | background,
        )
        return card_of(densities, {"mu": (1, 0, 10), "rate": measured(rate, 1)}, counts)

    def root_of_statistic(card, mu):
        return (2 * (fit(card, parameters__mu={"value": mu, "fixed": True})["nll"] - fit(card)["nll"])) ** 0.5

    counts, tested = np.array([166, 118, 109, 72, 40, 27]), 0.7
    card = write(counts, {}, 0)
    exported = Exported(card)
    pyhf.set_backend("numpy", pyhf.optimize.scipy_optimizer(tolerance=1e-12))
    theirs = pyhf.infer.hypotest(tested, exported.data, exported.model)
    pyhf.set_backend("numpy")
    observed = root_of_statistic(card, tested)

    # In the Asimov data the simulated events too are as the fit without signal expects them.
    rate = estimate(fit(card, parameters__mu={"value": 0, "fixed": True}), "rate")[0]
    factor = pyhf.interpolators.code4([[[[RATE["down"]], [1], [RATE["up"]]]]])(np.array([[rate]])).item()
    contents = BACKGROUND * (counts + 4 * BACKGROUND) / (BACKGROUND * factor + 4 * BACKGROUND)
    asimov = root_of_statistic(write(contents * factor, inline(contents, variances=contents / 4), rate), tested)
    ours = stats.norm.sf(observed) / stats.norm.cdf(asimov - observed)
    print(f"CLs is {ours:.6f}, and {theirs:.6f} in pyhf")
    assert 0.01 < ours < 0.2 and ours == pytest.approx(theirs, rel=1e-3)


def with_signal(**entries):
    return added(signal=template(SIGNAL, **({"scale": "mu"} | entries)), background=template(BACKGROUND, scale="nu"))


def summed(signal, **entries):
    total = {"shape": "sum", "of": ["signal", "background"]} | entries
    return {"signal": signal, "background": template(BACKGROUND, errors=False), "model": total}


YIELDS = {"yields": ["mu", "nu"]}
VARIED = with_signal(variations={"a": RATE})
MORPHED = {"variations": {"shape": shapes(SIGNAL * 1.1, SIGNAL * 0.9)}}


@pytest.mark.parametrize(
    "densities, parameters, entries, words",
    [
        (with_signal(scale="mu * mu"), SCALES, {}, "mu enters 'mu * mu' in another way"),
        (with_signal(scale="1 - mu"), SCALES, {}, "mu enters '1 - mu'"),
        (with_signal(scale="mu / nu"), SCALES, {}, "nu enters"),
        (with_signal(scale="d * mu"), SCALES, {"derived": {"d": "2 * mu"}}, "mu enters 'd * mu'"),
        (with_signal(scale="-0.1 * mu"), SCALES, {}, "negative contents"),
        (VARIED, SCALES | {"a": 0}, {}, "Give a constraint = [0, 1]"),
        (VARIED, SCALES | {"a": measured(0, 2)}, {}, "Give a constraint = [0, 1]"),
        (VARIED, SCALES, {"derived": {"a": "mu - 1"}}, "variation a must be a parameter"),
        (with_signal(variations={"nu": RATE}), MU | {"nu": measured(1, 1)}, {}, "nu cannot be both"),
        (constrained_factors(**MORPHED), FACTORS, {}, "cannot scale 'signal' by the constrained efficiency"),
        (summed(template(SIGNAL, errors=False), fractions="mu"), MU, {}, "no `fractions`"),
        (summed(template(SIGNAL, **MORPHED), **YIELDS), SCALES | {"shape": NUISANCE}, {}, "changes the total"),
        (summed({"shape": "gaussian", "mean": 3, "sigma": 1}, **YIELDS), SCALES, {}, "has the shape gaussian"),
        (summed(template(SIGNAL, shape="histogram"), **YIELDS), SCALES, {}, 'shape = "template"'),
        (summed({"shape": "sum", "of": ["background"]}, **YIELDS), SCALES, {}, "the whole sum 'signal'"),
        (plain(errors=False), SCALES, {"histogram": inline(COUNTS, variances=2 * COUNTS)}, "are weighted"),
    ],
)
def test_what_pyhf_cannot_express_is_refused(densities, parameters, entries, words):
    message = refusal(card_of(densities, parameters, **entries), "--workspace", "workspace.json")
    assert words in message and "card.toml:" in message
    assert not Path("workspace.json").exists()


def test_a_workspace_needs_binned_data():
    card = card_of(plain(), counts=None)
    assert "binned = true" in refusal(card, write_npy(np.linspace(0, 10, 50)), "--workspace", "workspace.json")
    assert "--workspace needs data" in refusal(card, "--toys", 1, "--workspace", "workspace.json")


def test_a_workspace_replaces_neither_an_input_nor_an_older_one_in_vain():
    card = card_of(plain())
    assert "card.toml" in refusal(card, "--workspace", card)
    Path("workspace.json").write_text("older")
    done = run("fit", card_of(with_signal(scale="0 * mu")), "--workspace", "workspace.json")
    assert done.returncode == 1 and "did not converge" in done.stderr
    assert Path("workspace.json").read_text() == "older"


def test_python_writes_the_same_workspace():
    card = card_of(plain())
    hemera.fit(card, workspace="python.json", threads=1)
    fit(card, "--workspace", "command.json")
    assert Path("python.json").read_text() == Path("command.json").read_text()

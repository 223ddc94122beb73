"""hepstats drives a Likelihood. The judges are closed forms, pyhf, and a likelihood in NumPy."""

import pickle

import hemera
import numpy as np
import pytest
from scipy import optimize, special, stats

hypotests = pytest.importorskip("hepstats.hypotests")
POI, POIarray = hypotests.parameters.POI, hypotests.parameters.POIarray
pytestmark = [pytest.mark.usefixtures("minuit"), pytest.mark.filterwarnings("error::RuntimeWarning:hemera")]


def counting(events, background, is_binned, least=0, **settings):
    """Signal and background have one shape, so only the number of events tells them apart."""
    densities = {name: {"shape": "polynomial"} for name in ("signal", "background")}
    densities["all"] = {"shape": "sum", "of": ["signal", "background"], "yields": ["s", background]}
    card = {"density": "all", "observables": {"x": [0, 1]}, "parameters": {"s": {"value": 1, "min": least}}}
    data = ([events], [0, 1]) if is_binned else np.linspace(0.1, 0.9, events)
    return hemera.Likelihood(card, data, densities=densities, threads=1, **settings)


def rise(seen, expected):
    """Twice the rise of a Poisson count's -ln L above its minimum."""
    return 2 * special.kl_div(seen, expected)


def limit_test(calculator, name, values, **settings):
    parameter = calculator.get_parameter(name)
    return hypotests.UpperLimit(calculator, POIarray(parameter, values), POI(parameter, 0), **settings)


def discovery(calculator, name):
    return hypotests.Discovery(calculator, POI(calculator.get_parameter(name), 0)).result(printlevel=0)


def asymptotic_cls(observed, asimov):
    """Equations 57 and 59 of Cowan, Cranmer, Gross and Vitells, Eur. Phys. J. C71 (2011) 1554."""
    return stats.norm.sf(np.sqrt(observed)) / stats.norm.cdf(np.sqrt(asimov) - np.sqrt(observed))


@pytest.mark.parametrize("is_binned", [False, True])
def test_a_counting_experiment_meets_the_closed_forms(is_binned):
    calculator = counting(70, 50, is_binned, least=-40).hepstats()
    assert discovery(calculator, "s")[1] == pytest.approx(np.sqrt(rise(70, 50)), abs=1e-4)
    tested = np.linspace(22, 50, 8)
    found = limit_test(calculator, "s", tested).pvalues()
    assert found["cls"] == pytest.approx(asymptotic_cls(rise(70, 50 + tested), rise(50, 50 + tested)), rel=1e-3)
    assert found["expected"] == pytest.approx(2 * stats.norm.sf(np.sqrt(rise(50, 50 + tested))), rel=1e-3)
    scan = POIarray(calculator.get_parameter("s"), np.linspace(0, 45, 46))
    interval = hypotests.ConfidenceInterval(calculator, scan).interval(alpha=2 * stats.norm.sf(1), printlevel=0)
    assert rise(70, 50 + np.array([interval["lower"], interval["upper"]])) == pytest.approx(1, abs=2e-3)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) >= "2.4.0", reason="upperlimit() of hepstats gives None")
def test_hepstats_interpolates_the_limit():
    test = limit_test(counting(70, 50, True, least=-40).hepstats(), "s", np.linspace(1, 50, 50))
    limit = test.upperlimit(printlevel=0)["observed"]
    assert asymptotic_cls(rise(70, 50 + limit), rise(50, 50 + limit)) == pytest.approx(0.05, rel=1e-3)


def agrees_with_toys(found, exact, toys):
    return np.all(np.abs(found - exact) < 3.5 * np.sqrt(exact * (1 - exact) / toys))


@pytest.mark.parametrize("is_binned", [False, True])
def test_toys_give_the_poisson_probabilities_of_few_events(is_binned):
    """Both tails include the observed count. Some toys have no event at all."""
    toys = 1000
    calculator = counting(3, 1.5, is_binned).hepstats(toys)
    assert agrees_with_toys(discovery(calculator, "s")[0], stats.poisson.sf(2, 1.5), toys)
    found = limit_test(calculator, "s", [4.0], qtilde=True).pvalues()
    assert agrees_with_toys(found["clsb"], stats.poisson.cdf(3, 5.5), toys)
    assert agrees_with_toys(found["clb"], stats.poisson.cdf(3, 1.5), toys)


def test_toys_measure_a_constraint_anew():
    """The background's error is larger than that of the count, which alone would give a p-value below 0.01."""
    likelihood = counting(1100, "b", True, parameters={"b": {"value": 1000, "constraint": [1000, 80]}})
    least = optimize.minimize_scalar(lambda b: rise(1100, b) + ((b - 1000) / 80) ** 2, (900, 1100)).fun
    assert discovery(likelihood.hepstats(), "s")[1] == pytest.approx(np.sqrt(least), abs=1e-3)
    assert agrees_with_toys(discovery(likelihood.hepstats(1000), "s")[0], stats.norm.sf(np.sqrt(least)), 1000)


def test_toys_follow_the_seed_also_in_a_pickle():
    def statistics(likelihood):
        calculator = likelihood.hepstats(20)
        null = POI(calculator.get_parameter("s"), 20)
        return calculator.qnull(null, onesided=False)[null].tolist()

    likelihood = counting(70, 50, True)
    assert statistics(likelihood) == statistics(pickle.loads(pickle.dumps(likelihood)))
    assert statistics(likelihood) != statistics(counting(70, 50, True, seed=2))
    assert likelihood(20) == pytest.approx(0, abs=1e-12)


RANDOM = np.random.default_rng(3)
MASSES = np.concatenate([RANDOM.normal(5, 0.2, 25), stats.truncexpon.rvs(2.5, scale=4, size=500, random_state=RANDOM)])
BUMP = {
    "density": "all",
    "observables": {"x": [0, 10]},
    "parameters": {"s": {"value": 10}, "b": 400, "slope": -0.2},
    "densities": {
        "peak": {"shape": "gaussian", "mean": 5, "sigma": 0.2},
        "falling": {"shape": "exponential", "slope": "slope"},
        "all": {"shape": "sum", "of": ["peak", "falling"], "yields": ["s", "b"]},
    },
}


def bump(x, s, b, slope):
    return s * stats.norm.pdf(x, 5, 0.2) + b * slope * np.exp(slope * x) / np.expm1(10 * slope)


def bump_fit(x, weights, s=None):
    """Returns twice the least -ln L, and the parameters there."""
    held = [] if s is None else [s]
    found = optimize.minimize(
        lambda free: 2 * (sum([*held, *free][:2]) - np.sum(weights * np.log(bump(x, *held, *free)))),
        [20, 500, -0.25][len(held) :],
        method="Nelder-Mead",
        options={"xatol": 1e-6, "fatol": 1e-9},
    )
    return found.fun, [*held, *found.x]


def test_a_bump_with_nuisance_parameters_agrees_with_numpy():
    calculator = hemera.Likelihood(BUMP, MASSES).hepstats()
    (best, _), (null, truth) = bump_fit(MASSES, 1), bump_fit(MASSES, 1, 0)
    assert discovery(calculator, "s")[1] == pytest.approx(np.sqrt(null - best), abs=1e-3)
    grid = np.arange(0.0025, 10, 0.005)
    asimov = 0.005 * bump(grid, *truth)
    tested = [35, 45]
    observed = np.array([bump_fit(MASSES, 1, s)[0] for s in tested]) - best
    expected = np.array([bump_fit(grid, asimov, s)[0] for s in tested]) - bump_fit(grid, asimov, 0)[0]
    found = limit_test(calculator, "s", tested).pvalues()
    assert found["cls"] == pytest.approx(asymptotic_cls(observed, expected), rel=2e-3)
    assert stats.norm.isf(found["expected"] / 2) == pytest.approx(np.sqrt(expected), rel=2e-3)


def test_a_parameter_that_only_the_signal_has_needs_toys():
    parameters = {"s": {"value": 10, "min": 0}, "mass": {"value": 5, "limits": [4, 6]}}
    likelihood = hemera.Likelihood(BUMP, MASSES, parameters=parameters, densities={"peak": {"mean": "mass"}}, threads=1)
    with pytest.warns(RuntimeWarning, match="asymptotic formulas do not hold.*mass"):
        discovery(likelihood.hepstats(), "s")
    calculator = likelihood.hepstats(40)
    null = POI(calculator.get_parameter("s"), 0)
    # The toys without any excess, in which the mass is undetermined, must not be dropped.
    found = calculator.qnull(null, onesideddiscovery=True)[null]
    assert len(found) == 40 and np.sum(found < 1e-3) > 0


SIGNAL, BACKGROUND, VARIANCES = np.array([[2.0, 9, 14, 4], [90, 60, 35, 20], [30, 25, 12, 9]])
UP, DOWN = BACKGROUND * [1.02, 1.05, 1.1, 1.15], BACKGROUND * [0.99, 0.96, 0.9, 0.88]


@pytest.mark.parametrize("observed", [[95, 70, 52, 22], [88, 52, 27, 21]], ids=["excess", "deficit"])
@pytest.mark.parametrize("has_errors", [False, True])
def test_a_template_fit_agrees_with_pyhf(observed, has_errors):
    pyhf = pytest.importorskip("pyhf")
    pytest.importorskip("iminuit")
    edges = np.arange(5)
    signal = {"shape": "template", "histogram": (SIGNAL, edges), "scale": "mu", "errors": False}
    background = {"shape": "template", "edges": edges, "contents": BACKGROUND, "variances": VARIANCES}
    background["variations"] = {"norm": {"up": 1.1, "down": 0.92}, "tilt": {"up": UP, "down": DOWN}}
    background["errors"] = has_errors
    likelihood = hemera.Likelihood(
        data=(observed, edges),
        density="all",
        observables={"x": [0, 4]},
        parameters={"mu": {"value": 1, "limits": [0, 10]}}
        | dict.fromkeys(["norm", "tilt"], {"value": 0, "constraint": [0, 1]}),
        densities={"signal": signal, "background": background, "all": {"shape": "sum", "of": ["signal", "background"]}},
    )
    modifiers = [
        {"name": "norm", "type": "normsys", "data": {"hi": 1.1, "lo": 0.92}},
        {"name": "tilt", "type": "histosys", "data": {"hi_data": UP.tolist(), "lo_data": DOWN.tolist()}},
        {"name": "statistics", "type": "shapesys", "data": np.sqrt(VARIANCES).tolist()},
    ]
    samples = [
        {"name": "signal", "data": SIGNAL.tolist(), "modifiers": [{"name": "mu", "type": "normfactor", "data": None}]},
        {"name": "background", "data": BACKGROUND.tolist(), "modifiers": modifiers[: 3 if has_errors else 2]},
    ]
    pyhf.set_backend("numpy", pyhf.optimize.minuit_optimizer(tolerance=1e-3, strategy=2))
    model = pyhf.Model({"channels": [{"name": "all", "samples": samples}]}, poi_name="mu")
    data = observed + model.config.auxdata
    calculator = likelihood.hepstats()
    assert discovery(calculator, "mu")[0] == pytest.approx(
        pyhf.infer.hypotest(0, data, model, test_stat="q0"), rel=2e-3
    )
    found = limit_test(calculator, "mu", [1.5, 2.2], qtilde=True).pvalues()
    for index, mu in enumerate([1.5, 2.2]):
        cls, band = pyhf.infer.hypotest(mu, data, model, return_expected_set=True)
        ours = [found[key][index] for key in ("expected_m2", "expected_m1", "expected", "expected_p1", "expected_p2")]
        assert found["cls"][index] == pytest.approx(float(cls), rel=2e-3)
        assert ours == pytest.approx(np.array(band), rel=2e-3)


def test_bad_use_is_refused():
    with pytest.raises(ValueError, match="the data are weighted"):
        hemera.Likelihood(BUMP, {"x": MASSES, "w": 0.1 * MASSES}, weight="w").hepstats()
    with pytest.raises(ValueError, match="toys must be from 1"):
        counting(70, 50, True).hepstats(0)
    calculator = counting(70, 50, True).hepstats()
    with pytest.raises(ValueError, match=r"s = -1\.0 is outside its limits"):
        limit_test(calculator, "s", [-1.0]).pvalues()
    assert calculator.get_parameter("s").floating


def test_restarts_find_the_minimum_that_all_fits_start_from():
    settings = {"parameters": {"mass": {"value": 1.5, "limits": [1, 9]}}, "densities": {"peak": {"mean": "mass"}}}
    for restarts, is_at_peak in ((0, False), (30, True)):
        calculator = hemera.Likelihood(BUMP, MASSES, restarts=restarts, **settings).hepstats()
        mass = calculator.bestfit.params[calculator.get_parameter("mass")]["value"]
        assert (abs(mass - 5) < 0.2) == is_at_peak


def test_a_fit_that_fails_is_not_passed_over():
    with pytest.warns(RuntimeWarning, match="a fit of the data did not converge.*impossible"):
        discovery(counting(3, 0, True).hepstats(), "s")

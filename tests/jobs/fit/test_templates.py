"""Compares fits of templates with RooFit, and with a minimisation over the factor of every template in every bin."""

import hemera
import numpy as np
import pytest
from fitting import EXAMPLES, estimate, fit, write_npy
from roofitting import Judge, assert_same_fit, refusal, root, write_card
from scipy import optimize, special
from tabular import write_table

from support import needs_root, run

EDGES = np.array([0, 1, 2, 3.5, 5, 7, 10])
SIGNAL = np.array([3, 14, 45, 38, 11, 2.0])
BACKGROUND = np.array([160, 120, 95, 60, 41, 24.0])
UP, DOWN = np.array([140, 116, 100, 70, 52, 33.0]), np.array([172, 125, 92, 55, 35, 20.0])
COUNTS = np.array([171, 139, 160, 118, 49, 31])
SCALES = {"mu": (1, -5, 20), "nu": (1, 0, 20)}
NUISANCE = {"value": 0, "constraint": [0, 1]}


def inline(contents, edges=EDGES, **more):
    lists = {"edges": edges, "contents": contents} | more
    return {key: np.asarray(numbers).tolist() for key, numbers in lists.items()}


def template(contents, variances=None, edges=EDGES, **entries):
    lists = inline(contents, edges) if variances is None else inline(contents, edges, variances=variances)
    return {"shape": "template"} | lists | entries


def shapes(up, down):
    return {"up": {"contents": np.asarray(up).tolist()}, "down": {"contents": np.asarray(down).tolist()}}


def added(**templates):
    return templates | {"model": {"shape": "sum", "of": list(templates)}}


def card_of(densities, parameters=SCALES, counts=COUNTS, observable=(0, 10), **entries):
    data = {} if counts is None else {"histogram": inline(counts)}
    return write_card({"x": np.asarray(observable).tolist()}, parameters, densities, **(data | entries))


def plain(**entries):
    return added(signal=template(SIGNAL, scale="mu", **entries), background=template(BACKGROUND, scale="nu", **entries))


def assert_same_numbers(result, other):
    assert result["nll"] == pytest.approx(other["nll"], abs=1e-6)
    for name in other["parameters"]:
        assert estimate(result, name) == pytest.approx(estimate(other, name), rel=1e-4)


def brute_force_in_bin(count, contents, worths, scales):
    """Returns half the deviance at the best factors, and its gradient by the scales, in which they are constants."""
    rates, is_free = scales * contents, worths > 0

    def factors_of(logarithms):
        factors = np.ones(len(rates))
        factors[is_free] = np.exp(logarithms)
        return factors

    def penalty(logarithms):
        return worths[is_free] @ (np.expm1(logarithms) - logarithms)

    def half_deviance(logarithms):
        return min(special.kl_div(count, rates @ factors_of(logarithms)), 1e30) + penalty(logarithms)

    best = np.zeros(is_free.sum())
    if count == 0 and rates.min() < 0:
        # The minimum may lie on the boundary at which the bin expects no events.
        events = {"type": "ineq", "fun": lambda logarithms: rates @ factors_of(logarithms)}
        return optimize.minimize(lambda x: events["fun"](x) + penalty(x), best, constraints=events, tol=1e-12).fun, None
    if rates.min() < 0:
        # A simplex finds its way along the wall beyond which the expectation is negative.
        best = optimize.minimize(half_deviance, best, method="Nelder-Mead", tol=1e-10).x
    if is_free.any():
        best = optimize.minimize(half_deviance, best, method="BFGS", jac="3-point", options={"gtol": 1e-8}).x
    factors = factors_of(best)
    return half_deviance(best), (1 - (count and count / (rates @ factors))) * factors * contents


def brute_force(counts, contents, worths, scales):
    """Minimises over one factor for each template in each bin. Each template is a row."""
    bins = zip(counts, contents.T, worths.T, strict=True)
    values, gradients = zip(*(brute_force_in_bin(*each, np.array(scales)) for each in bins), strict=True)
    return sum(values), gradients


def worths_of(contents, variances):
    is_uncertain = (contents > 0) & (variances > 0)
    return np.where(is_uncertain, contents**2 / np.where(is_uncertain, variances, 1), 0)


# Each case has the contents of three templates, their variances over their contents, and the data.
CASES = {
    "ample": ([SIGNAL, BACKGROUND, DOWN], [0.1, 1, 0.3], COUNTS),
    "sparse": ([[0, 1, 3, 2, 0, 0], [9, 4, 0, 1, 1, 0], [2, 0, 0, 0, 1, 0]], [1, 1, 1], [14, 0, 7, 0, 30, 0]),
    "heavy": ([SIGNAL, BACKGROUND, DOWN], [300, 1e-6, 20], [900, 3, 0, 118, 49, 4000]),
    "negative": ([[-2, 14, 45, 38, 11, 2], BACKGROUND, [5, -3, 0, 4, -1, 2]], [2, 1, 3], COUNTS),
    "exact": ([SIGNAL, BACKGROUND, DOWN], [1, 0, [0, 1, 0, 1, 0, 1]], COUNTS),
    "huge": ([SIGNAL * 1e5, BACKGROUND * 1e5, DOWN], [1, 0.1, 1], COUNTS * 100_000),
}


@pytest.mark.parametrize("case", CASES)
def test_the_likelihood_is_the_minimum_over_the_factors_of_all_bins(case):
    contents, weights, counts = CASES[case]
    contents = np.array(contents, float)
    variances = np.array([np.abs(row) * weight for row, weight in zip(contents, weights, strict=True)])
    templates = {f"t{i}": template(contents[i], variances[i], scale=f"p{i}") for i in range(3)}
    likelihood = hemera.Likelihood(card_of(added(**templates), dict.fromkeys(("p0", "p1", "p2"), 1), counts), threads=1)
    points = [[1, 1, 1], [1e-6, 2.5, 0.1], [7, 0.3, 2], [0, 1, 1]] if case != "sparse" else [[1, 1, 1], [1e-6, 9, 0.1]]
    for point in np.array(points, float):
        value, gradients = brute_force(counts, contents, worths_of(contents, variances), point)
        assert likelihood(point) == pytest.approx(value, rel=1e-8), point
        assert likelihood.grad(point) == pytest.approx(sum(gradients), rel=1e-5), point


@pytest.mark.parametrize(
    "counts", [COUNTS, [171, 100, 4, 1, 30, 31], [400, 300, 3, 0, 90, 60]], ids=["ample", "few", "none"]
)
@pytest.mark.parametrize("mu", [-0.05, -0.5, -1.5])
def test_a_template_with_errors_may_have_a_negative_scale(counts, mu):
    contents = np.array([SIGNAL, BACKGROUND])
    likelihood = hemera.Likelihood(card_of(plain(), counts=counts), threads=1)
    assert likelihood(mu, 1) == pytest.approx(brute_force(counts, contents, contents, [mu, 1])[0], rel=1e-8)


def import_template(judge, name, contents):
    histogram = judge.histogram(contents, np.arange(len(contents) + 1.0))
    histogram.SetName(f"{name}_bins")
    judge.space.Import(histogram)
    return judge.space[f"{name}_bins"]


def test_barlow_beeston_agrees_with_roofit():
    judge = Judge({"x": [0, 6]}, SCALES)
    for name, contents in {"signal": SIGNAL, "background": BACKGROUND}.items():
        function = root().RooParamHistFunc(name, "", import_template(judge, name, contents), judge["x"])
        judge.space.Import(function)
        judge.space.Import(root().RooHistConstraint(f"{name}_errors", "", {judge[name]}), RecycleConflictNodes=True)
    judge.add("ASUM::total(mu * signal, nu * background)", "PROD::model(total, signal_errors, background_errors)")
    judged = judge.fit(judge.histogram(COUNTS, np.arange(7.0)), Extended=True)
    result = fit(card_of(plain()))
    assert_same_fit(result, {name: judged[name] for name in SCALES})
    assert estimate(result, "mu")[1] > 1.3 * estimate(fit(card_of(plain(errors=False))), "mu")[1]


@pytest.mark.parametrize("shift", [0.5, 2.5, -2.5])
def test_morphing_agrees_with_histfactory(shift):
    counts = np.round(20 * (SIGNAL + 1.1**shift * (BACKGROUND + shift * (UP - DOWN) / 2)))
    judge = Judge({"x": [0, 6]}, {"mu": SCALES["mu"], "shape": (0, -5, 5), "rate": (0, -5, 5)})
    for name, contents in {"signal": SIGNAL, "nominal": BACKGROUND, "up": UP, "down": DOWN}.items():
        import_template(judge, name, 20 * contents)
        judge.add(f"HistFunc::{name}(x, {name}_bins)")
    morphed = root().PiecewiseInterpolation(
        "morphed", "", judge["nominal"], [judge["down"]], [judge["up"]], [judge["shape"]]
    )
    factor = root().RooStats.HistFactory.FlexibleInterpVar("factor", "", [judge["rate"]], 1, [0.85], [1.1])
    for function in (morphed, factor):
        function.setAllInterpCodes(4)
        judge.space.Import(function, RecycleConflictNodes=True)
    constraints = ", ".join(f"Gaussian({name}, 0, 1)" for name in ("shape", "rate"))
    judge.add("ASUM::total(mu * signal, factor * morphed)", f"PROD::model(total, {constraints})")
    judged = judge.fit(judge.histogram(counts, np.arange(7.0)), Extended=True)

    variations = {"shape": shapes(20 * UP, 20 * DOWN), "rate": {"up": 1.1, "down": 0.85}}
    densities = added(
        signal=template(20 * SIGNAL, scale="mu", errors=False),
        background=template(20 * BACKGROUND, errors=False, variations=variations),
    )
    assert_same_fit(fit(card_of(densities, {"mu": SCALES["mu"], "shape": NUISANCE, "rate": NUISANCE}, counts)), judged)
    assert [abs(judged[name][0]) > 1 for name in variations] == [abs(shift) > 1] * 2


def test_yields_are_scales_times_the_totals():
    total = {"shape": "sum", "of": ["signal", "background"], "yields": ["mu * 113", "nu * 500"]}
    densities = {"signal": template(SIGNAL), "background": template(BACKGROUND), "model": total}
    assert_same_numbers(fit(card_of(densities)), fit(card_of(plain())))


def test_events_and_fine_templates_are_summed_into_the_bins():
    expected = fit(card_of(plain()))
    fine_edges = np.sort(np.append(EDGES, EDGES[:-1] + 0.25))
    signal, background = (np.outer(contents, [0.3, 0.7]).ravel() for contents in (SIGNAL, BACKGROUND))
    densities = added(
        signal=template(signal, edges=fine_edges, scale="mu"),
        background=template(background, edges=fine_edges, scale="nu"),
    )
    card = write_card({"x": {"range": [0, 10], "bins": EDGES.tolist()}}, SCALES, densities, binned=True)
    assert_same_numbers(fit(card, write_npy(np.repeat(EDGES[:-1] + 0.5, COUNTS))), expected)


def weighted(signal, background, up, down):
    variations = {"shape": {"up": up, "down": down}}
    return added(
        signal={"shape": "template", "scale": "mu"} | signal,
        background={"shape": "template", "variations": variations} | background,
    )


def fit_of_weighted_lists():
    lists = inline(SIGNAL, variances=SIGNAL / 4), inline(BACKGROUND, variances=BACKGROUND * 2), inline(UP), inline(DOWN)
    return fit(card_of(weighted(*lists), {"mu": 1, "shape": NUISANCE}))


def test_templates_may_be_csv_files():
    def write(name, contents, **more):
        return {"file": write_table(name, {"x_low": EDGES[:-1], "x_high": EDGES[1:], "content": contents} | more)}

    files = write("s.csv", SIGNAL, error=SIGNAL**0.5 / 2), write("b.csv", BACKGROUND, variance=BACKGROUND * 2)
    card = card_of(weighted(*files, write("u.csv", UP), write("d.csv", DOWN)), {"mu": 1, "shape": NUISANCE}, None)
    assert_same_numbers(fit(card, write("data.csv", COUNTS)["file"]), fit_of_weighted_lists())


@needs_root
def test_templates_may_be_root_histograms():
    uproot, hist = pytest.importorskip("uproot"), pytest.importorskip("hist")
    with uproot.recreate("all.root") as file:
        for name, contents, weight in [("s", SIGNAL, 0.25), ("mc/b", BACKGROUND, 2)]:
            file[name] = hist.Hist(hist.axis.Variable(EDGES), storage="weight", data=np.outer(contents, [1, weight]))
        file.update({"mc/up": (UP, EDGES), "mc/down": (DOWN, EDGES), "data": (COUNTS.astype(float), EDGES)})
    files = {"file": "all.root", "name": "s"}, {"file": "all.root", "name": "mc/b"}
    card = card_of(weighted(*files, {"name": "mc/up"}, {"name": "mc/down"}), {"mu": 1, "shape": NUISANCE}, None)
    assert_same_numbers(fit(card, "all.root", "--histogram", "data"), fit_of_weighted_lists())


def pulls_over_experiments(toys, errors):
    """Each experiment draws its data, and templates that have as few events as the data."""
    random = np.random.default_rng(1)
    pulls = []
    for _ in range(toys):
        signal, background = random.poisson(2 * SIGNAL), random.poisson(2 * BACKGROUND)
        densities = added(
            signal=template(signal, scale="mu", errors=errors),
            background=template(background, scale="nu", errors=errors),
        )
        result = hemera.fit(card_of(densities, counts=random.poisson(2 * (SIGNAL + BACKGROUND))), threads=1)
        pulls.append([(value - 1) / error for value, error in (estimate(result, name) for name in SCALES)])
    print("Pulls:", np.mean(pulls, axis=0), "+-", np.std(pulls, axis=0))
    return np.array(pulls)


@pytest.mark.parametrize("toys", [150, pytest.param(3000, marks=pytest.mark.long)])
def test_errors_cover_the_fluctuations_of_small_templates(toys):
    """The fitted scale is a ratio of counts, so its pulls are skewed by about its relative error, which is 0.2."""
    pulls = pulls_over_experiments(toys, errors=True)
    assert np.mean(np.abs(pulls) < 1, axis=0) == pytest.approx([0.683] * 2, abs=3 * 0.465 / toys**0.5)
    assert pulls.std(axis=0) == pytest.approx([1, 1], abs=3 / (2 * toys) ** 0.5)
    assert np.median(pulls, axis=0) == pytest.approx([0, 0], abs=3 * 1.25 / toys**0.5)


def test_without_their_errors_small_templates_give_wide_pulls():
    assert pulls_over_experiments(100, errors=False).std(axis=0) == pytest.approx([2**0.5] * 2, abs=0.3)


def test_toys_draw_the_templates_and_the_constraints_anew():
    variations = {"shape": shapes(20 * UP, 20 * DOWN), "rate": {"up": 1.1, "down": 0.9}}
    densities = added(
        signal=template(20 * SIGNAL, scale="mu"), background=template(20 * BACKGROUND, variations=variations)
    )
    card = card_of(densities, {"mu": 1, "shape": NUISANCE, "rate": NUISANCE}, 20 * (SIGNAL + BACKGROUND))
    toys = fit(card, "--toys", 1000)["toys"]
    print(toys)
    assert toys["valid"] == 1000
    for name in ("mu", "shape", "rate"):
        assert toys["pulls"][name] == pytest.approx({"mean": 0, "width": 1}, abs=0.1)


def test_the_example_finds_its_signal():
    value, error = estimate(fit(EXAMPLES / "templates.toml"), "mu")
    assert abs(value - 1) < error < value / 2


def test_an_unbinned_fit_warns_that_it_ignores_the_errors():
    done = run("fit", card_of(plain(), counts=None), write_npy(np.repeat(EDGES[:-1] + 0.5, COUNTS)))
    assert done.returncode == 0 and "only enter a binned fit" in done.stderr


def varied(variation, name="nu"):
    return {"variations": {name: variation}}


@pytest.mark.parametrize(
    "entries, words",
    [
        ({"contents": [1, 2]}, "one number for each of the 6 bins"),
        ({"variances": [-1] * 6}, "0 or more"),
        ({"edges": [0, 2, 1, 3, 4, 5, 10]}, "rising edges"),
        ({"edges": [0, 1.5, 2, 3.5, 5, 7, 10]}, "cuts a bin of the template 'signal'"),
        ({"file": "signal.csv"}, "either `file`, or `edges` and `contents`"),
        ({"scale": "mu * x"}, "may not depend on 'x'"),
        ({"scale": "muu"}, "'muu' is no parameter"),
        ({"errors": "no"}, "true or false"),
        ({"variation": {}}, "variations"),
        (varied({"up": 1.1}), "down"),
        (varied({"up": 1.1, "down": -0.1}), "down"),
        (varied({"up": 1.1, "down": {"contents": [1] * 6}}), "two factors or two histograms"),
        (varied({"up": inline(UP, EDGES + 0.5), "down": inline(DOWN)}), "the bins of its template"),
        (varied({"up": 1.1, "down": 0.9}, "jes"), "'jes' is no parameter"),
        (varied({"up": 1.1, "down": 0.9}, "x"), "named after a parameter"),
    ],
)
def test_a_bad_template_is_refused(entries, words):
    densities = plain()
    densities["signal"] |= entries
    message = refusal(card_of(densities))
    assert words in message and "card.toml:" in message


def test_events_where_no_template_has_any_are_refused():
    densities = added(signal=template([0, 1, 2, 3, 2, 1], scale="mu"), background=template([0, *UP[1:]], scale="nu"))
    assert "expects 0 events where there are 171, in the bin of x from 0 to 1" in refusal(card_of(densities))


@pytest.mark.parametrize(
    "signal, words",
    [
        (template(SIGNAL, scale="nu"), "would have no effect"),
        (template(SIGNAL, **varied({"up": 1.1, "down": 0.9})), "would have no effect"),
        (template([0] * 6), "is empty"),
    ],
)
def test_a_yield_needs_a_template_that_is_only_a_shape(signal, words):
    total = {"shape": "sum", "of": ["signal", "background"], "yields": ["mu", "nu"]}
    assert words in refusal(card_of({"signal": signal, "background": template(BACKGROUND), "model": total}))


def test_weighted_contents_without_variances_get_a_warning():
    done = run("fit", card_of(added(signal=template(SIGNAL / 7, scale="mu"), rest=template(BACKGROUND, scale="nu"))))
    assert done.returncode == 0 and done.stderr.count("Warning") == 1 and "'signal' has no variances" in done.stderr


def test_errors_are_refused_where_they_cannot_enter():
    assert "weighted" in refusal(card_of(plain(), histogram=inline(COUNTS, variances=2 * COUNTS)))
    mixture = {"shape": "sum", "of": ["signal", "background"], "fractions": "mu"}
    densities = {"signal": template(SIGNAL), "background": template(BACKGROUND), "model": mixture}
    assert "errors = false" in refusal(card_of(densities, {"mu": 0.2}))

"""What a fit gives to Python: its figure, its further outputs, and the error of a failed fit."""

import gc
import json
import pickle
from pathlib import Path

import hemera
import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("minuit")

RANDOM = np.random.default_rng(1)
X = RANDOM.permutation(np.concatenate([RANDOM.normal(5, 0.5, 600), RANDOM.uniform(0, 12, 2400)]))
CARD = {
    "density": "total",
    "observables": {"x": {"range": [0, 10], "bins": 25}},
    "parameters": {"mean": 5.2, "n_sig": 500, "n_bkg": 2000},
    "densities": {
        "signal": {"shape": "gaussian", "mean": "mean", "sigma": 0.5},
        "flat": {"shape": "polynomial"},
        "total": {"shape": "sum", "of": ["signal", "flat"], "yields": ["n_sig", "n_bkg"]},
    },
}


def failed_fit(**settings):
    """The data cannot tell the two parts of the mean apart."""
    with pytest.raises(RuntimeError, match="the fit did not converge") as caught:
        hemera.fit(CARD, X, parameters={"shift": 0.1}, densities={"signal": {"mean": "mean + shift"}}, **settings)
    return caught.value


def test_a_failed_fits_error_carries_its_result_also_through_a_pickle():
    error = failed_fit()
    copy = pickle.loads(pickle.dumps(error))
    assert type(copy) is hemera.FitError and copy.args == error.args == (str(error),)
    assert copy.result == error.result and copy.result.notes == error.result.notes != []
    found = copy.result.parameters
    assert not copy.result.valid and found["mean"]["error"] is None
    best = hemera.fit(CARD, X).parameters["mean"]["value"]
    assert found["mean"]["value"] + found["shift"]["value"] == pytest.approx(best, abs=2e-3)


def test_a_failed_fit_can_be_drawn():
    pytest.importorskip("matplotlib")
    assert len(failed_fit(sweights=True).result.plot().axes) == 2


def curves_of(axes):
    names = [text.get_text() for text in axes.get_legend().get_texts()]
    return dict(zip(names, (line.get_xydata().T for line in axes.lines), strict=True))


def test_the_figure_has_the_data_the_model_its_parts_the_pulls_and_the_profile():
    pytest.importorskip("matplotlib")
    result = hemera.fit(CARD, X, profile=["mean"])
    mean, n_sig, n_bkg = (each["value"] for each in result.parameters.values())
    figure = result.plot()
    main, strip, profile = figure.axes
    (_, counts), (x, model), (_, signal), (_, flat) = curves_of(main).values()
    assert list(curves_of(main))[2:] == ["signal", "flat"]
    assert counts.tolist() == np.histogram(X, 25, (0, 10))[0].tolist()
    assert signal == pytest.approx(0.4 * n_sig * np.exp(-2 * (x - mean) ** 2) / np.sqrt(np.pi / 2), abs=0.01)
    assert flat == pytest.approx(n_bkg / 25) and model == pytest.approx(signal + flat)
    assert strip.lines[-1].get_ydata().tolist() == result.report["panels"][0]["pulls"]
    assert profile.lines[0].get_ydata().tolist() == result.profiles["mean"]["delta_nll"]
    assert (strip.get_xlabel(), profile.get_xlabel()) == ("x", "mean")
    # This is the method by which a notebook shows an object.
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_given_figure_is_drawn_in_and_names_are_not_markup():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    left, _ = figure.subfigures(1, 2)
    result = hemera.fit(CARD, X)
    result.report["panels"][0]["curves"][1]["name"] = "_signal"
    result.report["panels"][0]["title"] = r"$\unknown$"
    assert result.plot(left) is left and "_signal" in curves_of(left.axes[0])
    figure.savefig("figure.png")


def test_a_result_without_plots_says_so():
    with pytest.raises(ValueError, match="has no plots"):
        hemera.fit(CARD, toys=2).plot()


def test_plot_names_a_file():
    hemera.fit(CARD, X, plot=Path("fit.svg"))
    assert "signal" in Path("fit.svg").read_text()
    with pytest.raises(TypeError, match="plot must be a string or a path, not bool"):
        hemera.fit(CARD, X, plot=True)


def test_sweights_come_as_arrays_in_the_order_of_the_data():
    """The judge is equation 14 of Pivk and Le Diberder, Nucl. Instrum. Meth. A555 (2005) 356."""
    result = hemera.fit(CARD, X, sweights=True)
    mean, *yields = (each["value"] for each in result.parameters.values())
    inside = X <= 10
    shapes = np.array([np.exp(-2 * (X[inside] - mean) ** 2) / np.sqrt(np.pi / 2), np.full(inside.sum(), 0.1)])
    ratios = shapes / (yields @ shapes)
    assert result["selected"].astype(bool).tolist() == inside.tolist()
    assert result["sw_signal"][inside] == pytest.approx(np.linalg.solve(ratios @ ratios.T, ratios)[0], abs=1e-5)
    named = hemera.fit(CARD, X, sweights="own.csv")
    assert Path(named).samefile("own.csv") and np.array_equal(named["sw_flat"], result["sw_flat"], equal_nan=True)
    temporary = Path(result)
    del result
    gc.collect()
    assert not temporary.exists()


def test_workspace_names_a_file():
    counts, edges = np.histogram(X, 4, (0, 10))
    template = {"shape": "template", "histogram": (np.array([500, 800, 800, 500]), edges), "scale": "mu"}
    card = {"density": "all", "observables": {"x": [0, 10]}, "parameters": {"mu": 1}, "densities": {"all": template}}
    hemera.fit(card, (counts, edges), workspace="workspace.json")
    assert json.loads(Path("workspace.json").read_text())["observations"][0]["data"] == counts.tolist()

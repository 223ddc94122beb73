"""Helpers that fit the same model in Hemera and in RooFit, which is the judge. Without ROOT the test is skipped."""

from functools import cache

import numpy as np
import pytest
from fitting import fit
from tabular import write_table, write_toml

from support import run


@cache
def root():
    module = pytest.importorskip("ROOT")
    module.RooMsgService.instance().setGlobalKillBelow(module.RooFit.ERROR)
    integration = module.RooAbsReal.defaultIntegratorConfig()
    integration.setEpsAbs(1e-10)
    integration.setEpsRel(1e-10)
    integration.method1D().setLabel("RooAdaptiveGaussKronrodIntegrator1D")
    return module


def write_card(observables, parameters, densities, **entries):
    """Writes a card whose density is `model`. A parameter may be a tuple of its value and its limits."""
    tables = {
        name: {"value": entry[0], "limits": list(entry[1:])} if isinstance(entry, tuple) else entry
        for name, entry in parameters.items()
    }
    usual = {"density": "model", "observables": observables, "parameters": tables, "densities": densities}
    return write_toml("card.toml", **(usual | entries))


def fit_columns(card, columns, *words, **settings):
    return fit(card, write_table("data.csv", columns), *words, **settings)


def fixed(values):
    return {name: {"value": value, "fixed": True} for name, value in values.items()}


def refusal(*words, **settings):
    done = run("fit", *words, **settings)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    return done.stderr.splitlines()[-1]


class Judge:
    """A model in the language of RooFit's factory. The density to fit is named `model`."""

    def __init__(self, observables, parameters, *expressions):
        self.space = root().RooWorkspace()
        for name, numbers in (observables | parameters).items():
            self.add(f"{name}[{', '.join(map(str, np.atleast_1d(numbers)))}]")
        self.observables = root().RooArgSet(*(self[name] for name in observables))
        self.add(*expressions)

    def __getitem__(self, name):
        return self.space[name]

    def add(self, *expressions):
        for expression in expressions:
            assert self.space.factory(expression), expression

    def draw(self, events, seed=1):
        root().RooRandom.randomGenerator().SetSeed(seed)
        return self["model"].generate(self.observables, events).to_numpy()

    def events(self, columns):
        return root().RooDataSet.from_numpy(columns, self.observables)

    def histogram(self, contents, edges, variances=None):
        """The observable gets the bins too, since IntegrateBins takes them from there."""
        self["x"].setBinning(root().RooBinning(len(contents), edges))
        histogram = root().RooDataHist("histogram", "", self.observables)
        for i, content in enumerate(contents):
            histogram.set(i, float(content), float(content if variances is None else variances[i]) ** 0.5)
        return histogram

    def fit(self, data, **options):
        """Returns each free parameter's value and error. Strategy 3 makes HESSE take central differences."""
        self.data = self.events(data) if isinstance(data, dict) else data
        self.nll = self["model"].createNLL(self.data, Offset=True, **options)
        self.minimiser = root().RooMinimizer(self.nll)
        self.minimiser.setPrintLevel(-1)
        self.minimiser.setEps(0.01)
        self.minimiser.migrad()
        self.minimiser.setStrategy(3)
        assert self.minimiser.hesse() == 0
        self.minimiser.setStrategy(1)
        self.result = self.minimiser.save()
        assert (self.result.covQual(), self.result.edm() < 5e-5) == (3, True), self.result.edm()
        return estimates_of(self.result)

    def propagated(self, function):
        """Returns the value of a function of the fitted parameters, and its error."""
        return function.getVal(), function.getPropagatedError(self.result)

    def rise(self, **values):
        """Returns the rise of the profile likelihood at these values, and goes back to the minimum."""
        lowest = self.nll.getVal()
        for name, value in values.items():
            self[name].setVal(value)
            self[name].setConstant(True)
        self.minimiser.migrad()
        rise = self.nll.getVal() - lowest
        for parameter in self.result.floatParsFinal():
            self[parameter.GetName()].setVal(parameter.getVal())
            self[parameter.GetName()].setConstant(False)
        return rise


def estimates_of(result):
    covariance = result.covarianceMatrix()
    return {p.GetName(): (p.getVal(), covariance[i][i] ** 0.5) for i, p in enumerate(result.floatParsFinal())}


def assert_same(entries, judged):
    """Compares a table of Hemera's values and errors with the judge's: values to 0.02 errors, and errors to 2%."""
    shifts = {name: (entries[name]["value"] - value) / error for name, (value, error) in judged.items()}
    ratios = {name: entries[name]["error"] / error - 1 for name, (_, error) in judged.items()}
    largest = np.abs([list(shifts.values()), list(ratios.values())]).max(axis=1)
    print("Values differ by {:.4f} errors, and errors by {:.2%}".format(*largest))
    assert (largest <= 0.02).all(), (shifts, ratios)


def assert_same_fit(result, judged):
    assert result["valid"]
    assert {name for name, entry in result["parameters"].items() if not entry["fixed"]} == judged.keys()
    assert_same(result["parameters"], judged)

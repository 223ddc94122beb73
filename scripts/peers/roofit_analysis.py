"""Fits the model of examples/fit/crystal_ball_bernstein.toml in RooFit, with MINOS, a profile or toys."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from peers.fitters import Data, quiet_root


class Analysis:
    """Holds the model and its likelihood. `seconds` adds up the CPU time of the minimiser alone."""

    def __init__(self, card: dict[str, Any], x: Data) -> None:
        self.root = quiet_root()
        self.space = self.root.RooWorkspace()
        self.names = list(card["parameters"])
        self.space.factory("x[{}, {}]".format(*card["observables"]["x"]))
        for name, entry in card["parameters"].items():
            self.space.factory("{}[{}, {}, {}]".format(name, entry["value"], *entry["limits"]))
        self.space.factory("CrystalBall::signal(x, mean, sigma, alpha_left, n_left, alpha_right, n_right)")
        self.space.factory("Bernstein::background(x, {1, c1, c2, c3})")
        self.space.factory("SUM::total(n_sig * signal, n_bkg * background)")
        self.seconds = 0.0
        self.take(self.root.RooDataSet.from_numpy({"x": x}, [self.space["x"]]))

    def take(self, data: Any) -> None:
        self.data = data
        self.nll = self.space["total"].createNLL(data, EvalBackend="cpu")
        self.minimiser = self.root.RooMinimizer(self.nll)
        self.minimiser.setPrintLevel(-1)

    @contextmanager
    def timed(self) -> Iterator[None]:
        start = time.process_time()
        yield
        self.seconds += time.process_time() - start

    def values(self) -> dict[str, float]:
        return {name: self.space[name].getVal() for name in self.names}

    def move_to(self, values: dict[str, float]) -> None:
        for name, value in values.items():
            self.space[name].setVal(value)

    def fit(self) -> None:
        with self.timed():
            self.minimiser.migrad()
            self.minimiser.hesse()

    def minos(self, names: Sequence[str]) -> dict[str, list[float]]:
        chosen = self.root.RooArgSet(*(self.space[name] for name in names))
        with self.timed():
            status = self.minimiser.minos(chosen)
        if status or not all(self.space[name].hasAsymError() for name in names):
            raise SystemExit("RooFit's MINOS failed")
        return {name: [self.space[name].getErrorLo(), self.space[name].getErrorHi()] for name in names}

    def profile(self, name: str, points: Sequence[float]) -> list[float]:
        """Returns the rise of the profile likelihood. Each fit starts at its neighbour's minimum, which is quickest."""
        best, lowest, rises = self.values(), self.nll.getVal(), {}
        self.space[name].setConstant(True)
        with self.timed():
            for side in ([p for p in points if p >= best[name]], [p for p in points[::-1] if p < best[name]]):
                for point in side:
                    self.space[name].setVal(point)
                    self.minimiser.migrad()
                    rises[point] = self.nll.getVal() - lowest
                self.move_to(best)
        self.space[name].setConstant(False)
        return [rises[point] for point in points]

    def fit_toys(self, count: int) -> None:
        """Draws toys at the present values, and fits each from there. Drawing them is not timed."""
        truth = self.values()
        self.root.RooRandom.randomGenerator().SetSeed(1)
        for _ in range(count):
            self.move_to(truth)
            self.take(self.space["total"].generate([self.space["x"]], Extended=True))
            self.fit()

    def refine(self) -> dict[str, tuple[float, float]]:
        """Refines the fit without timing that, and returns the values and errors.

        By default MIGRAD stops too early to judge 0.02 errors, and HESSE takes one-sided differences, which strong
        correlations amplify. Its strategy 3 takes central ones.
        """
        self.minimiser.setOffsetting(True)
        self.minimiser.setEps(0.01)
        self.minimiser.setStrategy(2)
        self.minimiser.migrad()
        self.minimiser.setStrategy(3)
        self.minimiser.hesse()
        result = self.minimiser.save()
        self.minimiser.setEps(1)
        self.minimiser.setStrategy(1)
        covariance = result.covarianceMatrix()
        return {p.GetName(): (p.getVal(), covariance[i][i] ** 0.5) for i, p in enumerate(result.floatParsFinal())}

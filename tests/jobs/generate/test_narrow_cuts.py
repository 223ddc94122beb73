"""Integrals whose cuts leave little phase space, or that have none: the result is right, or there is a message."""

import numpy as np
import pytest

from support import assert_agree, assert_refused, generate, hemera, integrate, mass, pt, run

WINDOW = {"formulas": ["mass(l1+l2) > 499", "mass(l1+l2) < 501"]}
BOOSTED = {"ptj": 20, "mmll": 50, "ptllmin": 1000, "ptllmax": 1010}
HIGH_HT = {"ptj": 20, "drjj": 0.4, "htjmin": 6000}


def hidden(quantity, low, high):
    """Writes a window so that Hemera derives no bound from it. Only the search and the VEGAS grids can find it."""
    return f"log({low}) < log({quantity}) < log({high})"


@pytest.mark.parametrize(
    ("process", "cuts", "accuracy", "right", "seeds"),
    [
        ("p p > e+ e-", WINDOW, 0.001, (1.2189e-3, 2e-7), [3, 4]),
        ("p p > e+ e-", {"formulas": [hidden("mass(l1+l2)", 499, 501)]}, 0.001, (1.2189e-3, 2e-7), [3, 4]),
        ("p p > e+ e- j", BOOSTED, 0.01, (4.906e-5, 1e-7), [5, 6]),
        ("p p > j j j", HIGH_HT, 0.01, (9.80e-4, 2e-6), [1, 2, 3]),
    ],
)
def test_no_region_is_missed(process, cuts, accuracy, right, seeds):
    for seed in seeds:
        result = hemera("generate", process, "--events", 0, "--accuracy", accuracy, "--seed", seed, cuts=cuts)
        assert_agree((result["sigma_pb"], result["error_pb"]), right, errors=3.5)
        assert all(part["error_pb"] > 0 for part in result["subprocesses"])


def test_two_windows_add_up():
    low, high = "abs(mass(l1+l2) - MZ) < 1e-5", "200 < mass(lp1, lm1) < 200.2"
    first, second = (np.array(integrate("u u~ > e+ e-", cuts={"formulas": [cut]})) for cut in (low, high))
    assert 0.1 < first[0] / second[0] < 10
    both = integrate("u u~ > e+ e-", cuts={"formulas": [f"{low} or {high}"]})
    assert_agree(both, (first[0] + second[0], np.hypot(first[1], second[1])))


@pytest.mark.parametrize(
    "formula",
    [
        "150 < mass(j1+j2) < 170",
        "not (pt(j1) < 60 or pt(j1) > 70) or (mass(j2+j3) - 60)^2 < 400",
        "max(pt(j3), 2 * pt(j2) - 100) > 45 and -mass(j1+j2) / 2 > -100",
        "pt(j1) + pt(j2) > 200 or abs(pt(j2+j3) - 40) < 3",
    ],
)
def test_the_bounds_of_a_formula_lose_nothing(formula):
    settings = {"collider__sqrt_s": 250, "cuts__ptj": 10, "cuts__drjj": 0.4}
    shaped = integrate("e+ e- > u u~ g", cuts__formulas=[formula], **settings)
    assert_agree(shaped, integrate("e+ e- > u u~ g", cuts__formulas=[f"if({formula}, 1, 0) > 0"], **settings))


def test_events_fill_a_window_of_pt_on_both_sides():
    events = generate("u u~ > z g", 2000, cuts={"formulas": ["1000 < pt(z1) < 1000.01"]})
    bosons = np.array([event.outgoing(23)[0] for event in events])
    jets = np.array([event.outgoing(21)[0] for event in events])
    assert ((pt(bosons) > 1000) & (pt(bosons) < 1000.01)).all()
    assert mass(bosons + jets).min() < 2020
    forward = bosons[:, 3] / bosons[:, 0] > jets[:, 3] / jets[:, 0]
    assert forward.mean() == pytest.approx(0.5, abs=0.05)


def test_a_part_that_stays_empty_is_named():
    cuts = {"formulas": ["exp(sqrt_shat / 100) < exp(3)"]}
    done = run("generate", "g g > t t~", "--events", 0, process=["g g > t t~", "u u~ > z z"], cuts=cuts)
    assert done.returncode == 0
    assert "no point with a weight for g g > t t~" in done.stderr


def test_bounds_that_leave_nothing_are_refused():
    done = run("generate", "p p > e+ e-", cuts={"formulas": ["mass(l1+l2) > 501", "mass(l1+l2) < 499"]})
    assert_refused(done, "no phase space")


@pytest.mark.parametrize("seeds", [25, pytest.param(300, marks=pytest.mark.long)])
def test_the_error_is_honest_with_a_cut_in_one_dimension(seeds):
    cosine = np.tanh(2.5)
    exact = np.pi / (132.507**2 * 200**2) * (cosine + cosine**3 / 3) * 3.8937966e8
    words = ("generate", "e+ e- > mu+ mu- / z", "--events", 0, "--threads", 1)
    runs = [hemera(*words, "--seed", seed, collider__sqrt_s=200) for seed in range(seeds)]
    pulls = np.array([(result["sigma_pb"] - exact) / result["error_pb"] for result in runs])
    assert np.abs(pulls).max() < 4.5
    assert np.sqrt(np.mean(pulls**2)) == pytest.approx(1, abs=3 / np.sqrt(2 * seeds))
    assert max(result["chi2_per_dof"] for result in runs) < 3


def test_an_exchange_on_shell_is_refused_unless_it_is_cut_away():
    assert_refused(run("generate", "z e- > e- z", collider__sqrt_s=250), "diverges", "z can decay")
    assert integrate("z e- > e- z", collider__sqrt_s=250, cuts={"etal": 1})[0] > 0


def test_a_soft_quark_is_no_divergence():
    cuts = {"pta": 10, "draj": 0.1, "dral": 0.1, "etaa": 5, "ptj": 0}
    words = ("u u~ > t t~ > e+ ve mu- vm~ b b~ a", "--model", "sm-no_b_mass")
    assert_agree(integrate(*words, "--accuracy", 0.02, cuts=cuts), (0.0109, 1e-4))
    assert_refused(run("generate", *words, cuts=cuts | {"draj": 0}), "diverges")


@pytest.mark.parametrize(
    ("process", "cuts", "settings"),
    [
        ("e+ e- > mu+ mu- a", {"dral": 0.4, "etaa": 2.5, "drll": 0.4}, {"collider__sqrt_s": 250}),
        ("e+ e- > u u~ g", {"drjj": 0.4}, {"collider__sqrt_s": 250}),
        ("e+ e- > z h a", {"etaa": 2.5}, {"collider__sqrt_s": 250}),
        ("p p > z a", {"etaa": 2.5}, {}),
        ("p p > t t~ j", {"etaj": 2.5}, {}),
        ("p p > e+ e- j", {"etaj": 2.5, "mmll": 60}, {}),
    ],
)
def test_a_soft_boson_at_wide_angles_is_refused(process, cuts, settings):
    assert_refused(run("generate", process, cuts=cuts, **settings), "diverges", "soft")


@pytest.mark.parametrize(("process", "cuts"), [("e+ e- > z a", {"etaa": 2.5}), ("g u > z u", {"etaj": 2.5})])
def test_cuts_on_angles_are_enough_where_no_boson_can_be_soft(process, cuts):
    assert integrate(process, "--accuracy", 0.01, cuts=cuts)[0] > 0


def random_case(random):
    """Draws a process, its other cuts, and a narrow window on one quantity."""
    jets = {"ptj": 20, "drjj": 0.4}
    process, cuts, quantity, lowest, highest = [
        ("p p > e+ e-", {}, "mass(l1+l2)", 20, 3000),
        ("p p > e+ e- j", {"ptj": 20, "mmll": 50}, "pt(l1+l2)", 50, 1500),
        ("p p > e+ e- j", {"ptj": 20, "mmll": 50}, "mass(l1+j1)", 100, 2000),
        ("p p > t t~ j", {"ptj": 20}, "mass(t1+t2)", 360, 3000),
        ("p p > t t~ j", {"ptj": 20}, "pt(t1)", 50, 1000),
        ("p p > j j j", jets, "HT", 200, 6000),
        ("p p > j j j", jets, "pt(j1)", 100, 2500),
        ("p p > h j j QCD=0", jets, "mass(j1+j2)", 50, 4000),
        ("p p > w+ a j", {"ptj": 20, "pta": 20, "draj": 0.4}, "pt(a1)", 50, 1500),
        ("p p > e+ ve j", {"ptj": 20}, "met", 50, 1000),
    ][random.integers(10)]
    low = float(np.exp(random.uniform(np.log(lowest), np.log(highest))))
    return process, cuts, quantity, low, low * (1 + 10 ** random.uniform(-2.3, -1))


@pytest.mark.long
def test_pulls_of_random_narrow_cuts():
    """Each window is integrated twice: with channels that keep to it, and with channels that do not know of it.

    The latter are told only that the quantity exceeds half the window's lower end, since a search of all phase space
    for a narrow window at several TeV can take an hour.
    """
    random = np.random.default_rng(16)
    pulls = []
    for _ in range(40):
        process, cuts, quantity, low, high = random_case(random)
        shaped, blind = (
            integrate(process, "--accuracy", 0.02, "--seed", random.integers(10**6), cuts=cuts | {"formulas": window})
            for window in ([f"{low} < {quantity} < {high}"], [hidden(quantity, low, high), f"{quantity} > {low / 2}"])
        )
        pulls.append((shaped[0] - blind[0]) / np.hypot(shaped[1], blind[1]))
        print(f"{process}, {low:.5g} < {quantity} < {high:.5g}: pull {pulls[-1]:+.2f}")
    print(f"mean pull {np.mean(pulls):+.2f}, rms {np.sqrt(np.mean(np.square(pulls))):.2f}")
    assert np.abs(pulls).max() < 4
    assert np.mean(pulls) == pytest.approx(0, abs=3 / np.sqrt(len(pulls)))
    assert np.sqrt(np.mean(np.square(pulls))) == pytest.approx(1, abs=3 / np.sqrt(2 * len(pulls)))

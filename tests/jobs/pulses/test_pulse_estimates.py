"""`--estimate` finds the pulse and the noise from which waveforms were made, and its card fits them."""

import numpy as np
import pytest
from pulse_fitting import (
    ECAL,
    HCAL,
    electronic_noise,
    fit,
    load,
    numbered,
    read_columns,
    simulate,
    template_covariance,
    write_card,
    write_columns,
)

from support import assert_refused, hemera, run

TRUE = load(ECAL)
TEMPLATE = np.array(TRUE["pulse"]["template"])
JITTER = 3e-3 * np.gradient(TEMPLATE) * (TEMPLATE < 1)
BARE = {key: TRUE[key] for key in ("samples", "crossings", "first_sample")}


def empty_triggers(random, count, samples=10):
    correlation = np.pad(TRUE["noise"]["correlation"], (0, 5), "edge")
    return random.multivariate_normal(
        np.zeros(samples), electronic_noise(TRUE["noise"] | {"correlation": correlation}, samples), count
    )


def isolated_pulses(random, count, template=TEMPLATE):
    """These have 15 samples, and so show the whole template."""
    shapes = template + np.outer(random.normal(size=count), JITTER)
    return np.pad(random.uniform(500, 3000, (count, 1)) * shapes, ((0, 0), (3, 0))) + empty_triggers(random, count, 15)


def test_the_estimated_card_is_the_true_one_and_fits_alike():
    random = np.random.default_rng(1)
    np.save("empty.npy", 200 + empty_triggers(random, 20000, 15))
    pulses = 200 + isolated_pulses(random, 20000)
    pulses[:30, 5], pulses[30, 0] = 4095, np.nan
    np.save("pulses.npy", pulses)
    result = hemera(
        "pulses", write_card(BARE), "pulses.npy", "--estimate", "--empty", "empty.npy", noise__saturation=4095
    )
    assert (result["pulses"], result["empty"], result["skipped"], result["channels"]) == (19969, 20000, 31, 0)
    card = load("estimated.toml")
    assert (card["noise"]["pedestal"], card["noise"]["rms"]) == pytest.approx((200, 1.1), abs=0.02)
    np.testing.assert_allclose(card["noise"]["correlation"][:10], TRUE["noise"]["correlation"], atol=0.025)
    np.testing.assert_allclose(card["pulse"]["template"], TEMPLATE, atol=6e-5)
    covariance = template_covariance(card["pulse"])
    np.testing.assert_allclose(covariance, np.outer(JITTER, JITTER), rtol=0.04, atol=3e-8)
    assert np.linalg.eigvalsh(covariance).min() > -1e-20

    waveforms = simulate(TRUE, 1000, 3000)
    true = fit(ECAL, waveforms, pulse__covariance=np.outer(JITTER, JITTER).tolist())
    differences = fit("estimated.toml", waveforms + 200)["amplitude"] - true["amplitude"]
    assert np.std(differences) < 0.3


def test_a_tail_that_the_waveforms_lack_is_continued():
    np.save("pulses.npy", isolated_pulses(np.random.default_rng(2), 2000)[:, :10])
    done = run("pulses", ECAL, "pulses.npy", "--estimate", "-o", "new.toml")
    assert "show 7 values of the template" in done.stderr
    card = load("new.toml")
    np.testing.assert_allclose(card["pulse"]["template"], TEMPLATE, atol=4e-3)
    assert card["noise"]["correlation"] == TRUE["noise"]["correlation"]
    assert np.linalg.eigvalsh(template_covariance(card["pulse"])).min() > -1e-20


def test_channels_get_their_own_values_if_they_have_enough_waveforms():
    random = np.random.default_rng(3)
    templates = [TEMPLATE, TEMPLATE**1.1, TEMPLATE]
    counts, pedestals, scales = [4000, 4000, 20], [200, 150, 250], [1, 2, 1]
    channels = {"channel": np.repeat([7, 8, 9], counts)}
    empty = np.vstack([p + s * empty_triggers(random, n) for n, p, s in zip(counts, pedestals, scales, strict=True)])
    pulses = np.vstack(
        [p + isolated_pulses(random, n, t) for n, p, t in zip(counts, pedestals, templates, strict=True)]
    )
    write_columns("empty.csv", channels | numbered("s", empty))
    write_columns("pulses.csv", channels | numbered("s", pulses))
    write_columns("known.csv", {"channel": [8, 10], "saturation": [4000, 4001], "pedestal": [1, 2]})
    card = write_card(BARE | {"channels": {"file": "known.csv"}})
    assert hemera("pulses", card, "pulses.csv", "--estimate", "--empty", "empty.csv", "-o", "new.toml")["channels"] == 4
    table = read_columns("new-channels.csv")
    np.testing.assert_array_equal(table["saturation"], [np.nan, 4000, np.nan, 4001])
    np.testing.assert_allclose(table["pedestal"][:3], pedestals, atol=0.7)
    np.testing.assert_allclose(table["rms"], [1.1, 2.2, np.nan, np.nan], rtol=0.03)
    np.testing.assert_allclose(table["template5"], [templates[0][5], templates[1][5], np.nan, np.nan], atol=2e-4)
    found = fit("new.toml", write_columns("some.csv", {"channel": [7, 8]} | numbered("s", pulses[[0, 4000], :10])))
    np.testing.assert_allclose(found["amplitude"], pulses[[0, 4000], 5] - pedestals[:2], rtol=0.01)


def test_the_noise_alone_leaves_a_fine_shape_as_it_is():
    np.save("empty.npy", empty_triggers(np.random.default_rng(4), 500, 8))
    hemera("pulses", HCAL, "--estimate", "--empty", "empty.npy")
    card = load("estimated.toml")
    assert card["pulse"] == load(HCAL)["pulse"] | {"delay": 0}
    assert set(card["noise"]) == {"pedestal", "rms", "correlation", "photoelectron"}


def test_data_that_allow_no_estimate_are_refused():
    random = np.random.default_rng(5)
    np.save("empty.npy", empty_triggers(random, 500))
    np.save("few.npy", empty_triggers(random, 10))
    np.save("flat.npy", np.ones((100, 10)))
    assert_refused(run("pulses", ECAL, "empty.npy", "--estimate"), "the mean pulse is only")
    assert_refused(run("pulses", ECAL, "--estimate", "--empty", "few.npy"), "only 10 waveforms")
    assert_refused(run("pulses", ECAL, "--estimate", "--empty", "flat.npy"), "not positive definite")
    assert_refused(run("pulses", ECAL, "--estimate"), "nothing to estimate from")
    assert_refused(run("pulses", write_card(BARE), "empty.npy", "--estimate"), "--empty")
    assert_refused(run("pulses", write_card(BARE), "--estimate", "--empty", "empty.npy"), "has no pulse")
    np.save("pulses.npy", isolated_pulses(random, 100))
    assert "Check first_sample" in run("pulses", ECAL, "pulses.npy", "--estimate", first_sample=5).stderr

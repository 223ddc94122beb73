"""hemera.pulses takes and gives NumPy and Awkward arrays, with the numbers of the command."""

import os

import hemera
import numpy as np
import pytest
from pulse_fitting import ECAL, fit, load, simulate

WAVEFORMS = simulate(load(ECAL), 5000, 1000).round()


def test_numpy_arrays_give_what_the_command_writes():
    found = hemera.pulses(ECAL, WAVEFORMS.astype(np.int16), out_of_time=True)
    assert os.listdir() == []
    expected = fit(ECAL, WAVEFORMS)
    assert [*found, "hemera_pulses"] == list(expected)
    for name, column in found.items():
        np.testing.assert_array_equal(column, expected[name])
    records = hemera.pulses(load(ECAL), {"samples": WAVEFORMS + 7, "channel": np.arange(5000)}, noise={"pedestal": 7})
    np.testing.assert_array_equal(records["amplitude"], expected["amplitude"])
    assert (records["channel"].dtype, records["channel"][-1]) == (np.int64, 4999)
    np.testing.assert_array_equal(hemera.pulses(ECAL, "waveforms.npy")["chi2"], expected["chi2"])


def test_awkward_arrays_may_be_ragged():
    ak = pytest.importorskip("awkward")
    found = hemera.pulses(ECAL, ak.Array(WAVEFORMS[:2].tolist()))
    assert ak.to_list(found.amplitude) == list(hemera.pulses(ECAL, WAVEFORMS[:2])["amplitude"])
    with pytest.warns(RuntimeWarning, match="2 values for 10"):
        ragged = hemera.pulses(ECAL, ak.Array({"samples": [[1, 2], list(WAVEFORMS[1])]}), library="np")
    assert list(ragged["status"]) == ["bad_input", "ok"]
    np.testing.assert_array_equal(ragged["amplitude"], [np.nan, found.amplitude[1]])


def test_the_waveforms_of_each_event_give_a_list_of_fits():
    flat = hemera.pulses(ECAL, WAVEFORMS[:6])["amplitude"]
    np.testing.assert_array_equal(hemera.pulses(ECAL, WAVEFORMS[:6].reshape(2, 3, 10))["amplitude"], flat.reshape(2, 3))
    ak = pytest.importorskip("awkward")
    expected = [list(flat[:2]), [], list(flat[2:])]
    for waveforms in (WAVEFORMS[:6], {"samples": WAVEFORMS[:6], "channel": np.arange(6)}):
        events = ak.unflatten(ak.Array(waveforms), [2, 0, 4])
        found = hemera.pulses(ECAL, events)
        assert (found.amplitude.tolist(), found[2, 0].status) == (expected, "ok")
        assert [list(fits) for fits in hemera.pulses(ECAL, events, library="np")["amplitude"]] == expected
    assert found.channel.tolist() == [[0, 1], [], [2, 3, 4, 5]]


def test_two_pulses_are_told_apart():
    card = {"samples": 4, "crossings": [-1, 0], "first_sample": 1, "noise": {"rms": 1}}
    found = hemera.pulses(card, [[10, 25, 11, 2]], pulse={"template": [1, 0.5, 0.1]}, out_of_time=True)
    assert (found["amplitude_m1"][0], found["amplitude"][0]) == pytest.approx((10, 20))
    assert len(hemera.pulses(ECAL, np.zeros((0, 10)))["status"]) == 0


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="9 samples"):
        hemera.pulses(ECAL, WAVEFORMS[:, :9])
    with pytest.raises(TypeError):
        hemera.pulses(ECAL, None)
    with pytest.raises(ValueError, match="library"):
        hemera.pulses(ECAL, WAVEFORMS, library="pd")

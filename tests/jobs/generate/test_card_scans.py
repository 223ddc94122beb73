"""Any number in a card can be scanned, and the report draws the curve."""

import json
from pathlib import Path

import numpy as np

from support import assert_agree, assert_refused, hemera, run

CARD = """process = "e+ e- > mu+ mu- / z"
[model.parameters]
aEWM1 = "scan1:[100, 140]"
[collider]
sqrt_s = "scan1:[50, 200]"
[cuts]
"""


def assert_point_like(result, s, alpha):
    expected = 4 * np.pi * alpha**2 / (3 * s) * 3.8937966e8
    assert_agree((result["sigma_pb"], result["error_pb"]), (expected, 1e-6 * expected))


def test_an_entry_advances_with_a_parameter():
    Path("card.toml").write_text(CARD)
    runs = hemera("generate", "card.toml", "--events", 0)["runs"]
    assert [each["parameters"] for each in runs] == [
        {"aEWM1": 100, "collider.sqrt_s": 50},
        {"aEWM1": 140, "collider.sqrt_s": 200},
    ]
    assert_point_like(runs[0], 50**2, 1 / 100)
    assert_point_like(runs[1], 200**2, 1 / 140)


def test_a_flag_replaces_a_scan():
    Path("card.toml").write_text(CARD)
    runs = hemera("generate", "card.toml", "--events", 0, collider__sqrt_s=80)["runs"]
    assert [each["parameters"] for each in runs] == [{"aEWM1": 100}, {"aEWM1": 140}]
    assert_point_like(runs[1], 80**2, 1 / 140)


def test_the_report_draws_a_scan_in_a_list():
    settings = {"collider": {"energies": [10, "scan:[40, 20]"]}, "cuts": {}, "model__parameters__aEWM1": 137}
    result = hemera("generate", "e+ e- > mu+ mu- / z", "--events", 0, **settings)
    for each in result["runs"]:
        assert_point_like(each, 40 * each["parameters"]["collider.energies[2]"], 1 / 137)
    Path("scan.json").write_text(json.dumps(result))
    hemera("report", "scan.json", "-o", "scan.html")
    page = Path("scan.html").read_text()
    assert "Scan of collider.energies[2]" in page and '"x":[20.0,40.0]' in page


def test_each_point_is_checked_before_the_first_run():
    done = run("generate", "e+ e- > mu+ mu-", collider__sqrt_s="scan:[100, -1]")
    assert_refused(done, "collider.sqrt_s")

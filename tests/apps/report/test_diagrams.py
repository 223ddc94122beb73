"""Tests `hemera diagrams`: the counts against MadGraph's, and the geometry of the drawings."""

import json
import os
import re
import xml.etree.ElementTree as ElementTree
import zlib
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from support import DATA, TOY, assert_refused, hemera, run

COUNTS = json.loads((DATA / "diagram_counts.json").read_text())


def model_named(name):
    if name in ("sm", "sm-full"):
        return name
    folders = [Path(folder, name) for folder in (DATA, *os.environ.get("HEMERA_MODEL_PATH", "").split(":"))]
    return next(filter(Path.is_dir, folders), None) or pytest.skip(f"{name} is not in HEMERA_MODEL_PATH")


class Drawing:
    """One diagram of a sheet. Places are complex numbers."""

    def __init__(self):
        self.lines, self.dashed, self.arrows, self.vertices, self.labels = [], 0, [], [], []


def drawn(process, *words):
    result = hemera("diagrams", process, "-o", "sheet.svg", *words)
    drawings = [Drawing()]
    for element in ElementTree.parse("sheet.svg").getroot():
        kind, last = element.tag.split("}")[1], drawings[-1]
        points = np.array([complex(*map(float, pair.split(","))) for pair in element.get("points", "").split()])
        if kind == "polyline":
            last.lines.append(points)
            last.dashed += "stroke-dasharray" in element.attrib
        elif kind == "polygon":
            last.arrows.append((points[0], (points[1] + points[2]) / 2))
        elif kind == "circle":
            last.vertices.append(complex(float(element.get("cx")), float(element.get("cy"))))
        elif kind == "text" and re.match(r"\d+ of \d+", element.text):
            last.caption = element.text
            drawings.append(Drawing())
        elif kind == "text":
            last.labels.append(element)
    return result, drawings[:-1]


@pytest.mark.parametrize("entry", COUNTS, ids=lambda entry: entry["process"])
def test_the_number_is_madgraphs(entry):
    result = hemera("diagrams", entry["process"], "--model", model_named(entry["model"]), "-o", "sheet.svg")
    captions = re.findall(r">\d+ of \d+, ", Path("sheet.svg").read_text())
    listed = sum(part["diagrams"] for part in result["subprocesses"])
    assert (result["diagrams"], listed, len(captions)) == (entry["diagrams"],) * 3


def box_of(label):
    """The corners of a text, from the widths of DejaVu Sans's letters and the height of its ascenders."""
    size = float(label.get("font-size"))
    widths = {" ": 0.32, "-": 0.36, "t": 0.39, "w": 0.82, "m": 0.97} | dict.fromkeys("+~>", 0.84)
    width = size * sum(widths.get(letter, 0.64) for letter in label.text)
    left = float(label.get("x")) - width * {"start": 0, "middle": 0.5, "end": 1}[label.get("text-anchor")]
    return left, left + width, float(label.get("y")) - 0.76 * size, float(label.get("y"))


def cross(one, other):
    def straddles(a, b):
        sides = [((end - a[0]) * np.conj(a[-1] - a[0])).imag for end in (b[0], b[-1])]
        return sides[0] * sides[1] < 0 and min(map(abs, sides)) > 1

    return straddles(one, other) and straddles(other, one)


@pytest.mark.parametrize(
    "process", ["g g > t t~ g g", "u u > d d w+ w+ QCD=0", "e+ e- > mu+ vm ta- vt~ b b~", "t > b mu+ vm ta+ ta- g"]
)
def test_nothing_crosses(process):
    for drawing in drawn(process)[1]:
        assert not any(cross(*pair) for pair in combinations(drawing.lines, 2)), drawing.caption
        ink = np.concatenate([np.linspace(line[0], line[1], 80) if len(line) == 2 else line for line in drawing.lines])
        boxes = [box_of(label) for label in drawing.labels]
        for left, right, top, bottom in boxes:
            assert not ((left < ink.real) & (ink.real < right) & (top < ink.imag) & (ink.imag < bottom)).any(), (
                drawing.caption
            )
        for a, b in combinations(boxes, 2):
            assert a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2], drawing.caption


def test_the_diagrams_differ_and_their_arrows_flow_through_each_vertex():
    _, drawings = drawn("u u~ > e+ e- u u~")
    for drawing in drawings:
        solid = [line for line in drawing.lines if len(line) == 2]
        balance = dict.fromkeys(drawing.vertices, 0)
        for (start, end), (tip, tail) in zip(solid, drawing.arrows, strict=True):
            sign = np.sign(((tip - tail) / (end - start)).real)
            for place, change in (start, -sign), (end, sign):
                if place in balance:
                    balance[place] += change
        assert set(balance.values()) == {0}
    shapes = {
        (*(label.text for label in each.labels), *np.round(np.array(each.vertices) - each.lines[0][0]))
        for each in drawings
    }
    assert len(shapes) == len(drawings)


def test_line_styles_and_orders():
    _, (drawing,) = drawn("e+ e- > z h")
    assert [len(line) > 2 for line in drawing.lines] == [False, False, True, False, True]
    assert (drawing.dashed, drawing.caption) == (1, "1 of 1, QED=2")
    assert [tip.real > tail.real for tip, tail in drawing.arrows] == [False, True]
    orders = [each.caption.split(", ")[1] for each in drawn("u u~ > d d~ QED=2")[1]]
    assert sorted(orders) == ["QCD=2", "QED=2", "QED=2", "QED=2"]
    _, (first, _) = drawn("u u~ > y g", "--model", TOY)
    assert len(first.lines) == 6


def test_a_pdf_has_pages_and_a_png_is_one_sheet():
    if not hemera("devices")["parts"]["cairo"]:
        pytest.skip("built without Cairo")
    Path("run.mg5").write_text("generate g g > g g g\ndisplay diagrams\n")
    assert hemera("diagrams", "run.mg5")["output"] == "diagrams.pdf"
    content = Path("diagrams.pdf").read_bytes()
    for stream in re.findall(rb"/Type /ObjStm.*?stream\n(.*?)endstream", content, re.DOTALL):
        content += zlib.decompress(stream)
    assert re.search(rb"/Count (\d+)", content)[1] == b"3"
    hemera("diagrams", "run.mg5", "-o", "sheet.png")
    assert Path("sheet.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "process, output, words",
    [
        ("g g > g g g g g g", "a.svg", ["34300 diagrams", "5000"]),
        ("g g > g g g g g", "a.svg", ["2485 diagrams", "2000", ".pdf"]),
        ("g g > t t~", "a.eps", [".svg, .png or .pdf"]),
        ("g g > e+ e-", "a.svg", ["no diagram"]),
    ],
)
def test_refusals(process, output, words):
    # Seven gluons have 2485 diagrams, and eight have 34300: the trees with vertices of three or four lines.
    assert_refused(run("diagrams", process, "-o", output), *words)
    assert os.listdir() == []

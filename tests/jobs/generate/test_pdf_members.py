"""Tests the weights of many PDF members, and the uncertainties in the summary, against LHAPDF."""

from pathlib import Path

import numpy as np
import pytest
from launching import peak_megabytes

from support import ROOT, hemera, read_events, read_text, read_weights, run

DEFAULT = "NNPDF23_lo_as_0130_qed"
FLAVOURS = [-4, -3, -2, -1, 1, 2, 3, 4, 21]


@pytest.fixture
def lhapdf(monkeypatch):
    library = pytest.importorskip("lhapdf")
    monkeypatch.setenv("LHAPDF_DATA_PATH", str(Path.cwd()))
    library.setVerbosity(0)
    library.pathsPrepend(str(Path.cwd()))
    library.pathsPrepend(str(ROOT / "data/pdf"))
    return library


def subgrid_text(x, scales, shape, number_format):
    def row(at, scale):
        return (1.01 - at) ** (3 + shape[0]) * at ** (0.1 * shape[1] - 0.3) * np.log(scale) + 15 * shape[2]

    rows = [" ".join(format(value, number_format) for value in row(at, scale)) for at in x for scale in scales]
    return [" ".join(map(str, x)), " ".join(map(str, scales)), " ".join(map(str, FLAVOURS)), *rows, "---"]


def write_set(name, members, **metadata):
    """Writes a set whose grid is so small that some events lie beyond each edge. Its members differ in the format of
    their numbers, some have knots of their own, and the last two have another alpha_s."""
    Path(name).mkdir()
    info = {"Format": "lhagrid1", "Flavors": FLAVOURS, "NumMembers": members, "AlphaS_Type": "ipol"} | metadata
    info |= {"AlphaS_Qs": [60, 100, 200, 400], "AlphaS_Vals": [0.125, 0.117, 0.106, 0.097]}
    Path(f"{name}/{name}.info").write_text("".join(f"{key}: {value}\n" for key, value in info.items()))
    random = np.random.default_rng(1)
    for member in range(members):
        x = np.geomspace(0.002, 1, 9 if member in (3, 4) else 8).round(5).tolist()
        shape = 0.3 * random.normal(size=(3, len(FLAVOURS)))
        lines = [f"AlphaS_Vals: {[0.13 + 0.001 * member, 0.12, 0.11, 0.1]}"] * (member >= members - 2)
        lines += ["Format: lhagrid1", "---"]
        for scales in ([52, 55, 58, 62], [62, 70], [70, 80, 95]):
            lines += subgrid_text(x, scales, shape, [".7E", ".12e", ".5f", "+.8e"][member % 4])
        Path(f"{name}/{name}_{member:04}.dat").write_text("\n".join(lines) + "\n")


def weight_by_lhapdf(pdf, event):
    """The PDFs and the one power of alpha_s of an event of p p > z j."""
    densities = [pdf.xfxQ(int(event.pdg[i]), event.momenta[i, 0] / 6500, event.scale) for i in (0, 1)]
    return np.prod(densities) * pdf.alphasQ(event.scale)


@pytest.mark.parametrize("force_positive", [0, 2])
def test_each_members_weight_is_lhapdfs(lhapdf, force_positive):
    name = f"members{force_positive}"
    write_set(name, 62, ForcePositive=force_positive)
    settings = {"weights__pdfs": [name], "collider__scale": "HT/2.2"}
    hemera("generate", "p p > z j", "--events", 400, "--accuracy", 0.05, "-o", "events.lhe", **settings)
    own, named = read_weights("events.lhe")
    events = read_events("events.lhe")
    assert min(np.histogram([event.scale for event in events], [0, 52, 62, 70, 95, 1e4])[0]) > 5
    central = lhapdf.mkPDF(DEFAULT, 0)
    before = np.array([weight_by_lhapdf(central, event) for event in events])
    for member, pdf in enumerate(lhapdf.mkPDFs(name)):
        after = np.array([weight_by_lhapdf(pdf, event) for event in events])
        np.testing.assert_allclose(named[f"{name}_{member}"] / own, after / before, rtol=1e-6)


@pytest.mark.parametrize(
    ("error_type", "level"),
    [
        ("replicas", None),
        ("replicas+as", 90),
        ("hessian", 90),
        ("hessian+as", 68),
        ("symmhessian", None),
        ("symmhessian+as", 90),
        ("hessian+as*mc+$a*#b", 90),
    ],
)
def test_the_pdf_error_is_lhapdfs(lhapdf, error_type, level):
    name = "rule" + "".join(filter(str.isalpha, error_type))
    write_set(name, 11, ErrorType=error_type, **({"ErrorConfLevel": level} if level else {}))
    result = hemera("generate", "p p > z", "--events", 50, "--accuracy", 0.05, weights__pdfs=[f"{DEFAULT}/0", name])
    expected = lhapdf.getPDFSet(name).uncertainty([result["weights"][f"{name}_{i}"] for i in range(11)])
    assert list(result["pdf_errors"]) == [name]
    found = result["pdf_errors"][name]
    assert (found.pop("error_type"), "scale_envelope" in result) == (error_type, False)
    fields = {"central": "central", "plus": "errplus", "minus": "errminus"}
    fields |= {"fit_plus": "errplus_pdf", "fit_minus": "errminus_pdf"}
    assert {key: found[key] for key in fields} == pytest.approx(
        {key: getattr(expected, field) for key, field in fields.items()}, rel=1e-5
    )
    assert (found["parameters_plus"] + found["parameters_minus"]) / 2 == pytest.approx(expected.err_par, rel=1e-5)


def test_the_scale_envelope_spans_all_scales_in_both_commands():
    scales = {"weights__scales": [1, 2]}
    made = hemera("generate", "g g > t t~", "--events", 200, "--accuracy", 0.05, "-o", "with.lhe", **scales)
    own, named = read_weights("with.lhe")
    expected = {"central": own.mean(), "low": named["MUR2_MUF2"].mean(), "high": own.mean()}
    assert made["scale_envelope"] == pytest.approx(expected, rel=1e-7)
    hemera("generate", "g g > t t~", "--events", 200, "--accuracy", 0.05, "-o", "plain.lhe")
    assert hemera("reweight", "g g > t t~", "plain.lhe", **scales)["scale_envelope"] == pytest.approx(expected)
    assert f"Scale envelope: {own.mean():.6g} +0% -" in run("reweight", "g g > t t~", "plain.lhe", **scales).stdout


@pytest.mark.parametrize(("name", "members"), [("few", 30), ("long" * 60, 12), ("many", 450)], ids=lambda x: str(x)[:4])
def test_compression_keeps_every_weight(monkeypatch, name, members):
    """Negative weights change the length of a line. Long names and many members pass the limits of a repeat."""
    monkeypatch.setenv("LHAPDF_DATA_PATH", ".")
    write_set(name, members)
    for path in ("events.lhe", "events.lhe.gz"):
        hemera("generate", "p p > z j", "--events", 600, "--accuracy", 0.05, "-o", path, weights__pdfs=[name])
    assert "> -" in read_text("events.lhe")
    assert read_text("events.lhe.gz") == read_text("events.lhe")


def test_a_hundred_members_take_little_memory(monkeypatch):
    monkeypatch.setenv("LHAPDF_DATA_PATH", ".")
    source = ROOT / "data/pdf" / DEFAULT / DEFAULT
    Path("hundred").mkdir()
    Path("hundred/hundred.info").write_text(read_text(f"{source}.info") + "\nNumMembers: 100\n")
    for member in range(100):
        Path(f"hundred/hundred_{member:04}.dat").symlink_to(f"{source}_0000.dat")
    job = ("generate", "p p > t t~", "--events", 2000, "--accuracy", 0.05, "--threads", 2)
    assert peak_megabytes(*job, weights__pdfs=["hundred"]) - peak_megabytes(*job) < 200
    assert read_text("events.lhe.gz").count("<event>") == 2000

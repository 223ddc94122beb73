"""MadGraph's own files, and the other ways in which people write them, give the run that the plain way does."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from support import DATA, ROOT, TOY, assert_agree, assert_refused, read_text, read_weights, read_xml, run, shared

PARTONS = "g u c d s u~ c~ d~ s~"
DEFAULTS = (
    f"define p = {PARTONS}; define j = {PARTONS}; define l+ = e+ mu+; define l- = e- mu-; "
    "define vl = ve vm vt; define vl~ = ve~ vm~ vt~"
)
MUONS = "generate e+ e- > mu+ mu-; launch"
SET = "NNPDF23_lo_as_0130_qed"


def start(text, *words):
    Path("commands.mg5").write_text(text.replace("; ", "\n") + "\n")
    return run("generate", "commands.mg5", "--json", "--accuracy", 0.05, *words)


def sigma(text, *words):
    done = start(text, "--events", 0, *words)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["sigma_pb"]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (f"generate p p > z; {DEFAULTS}; add process p p > w+; output", "generate p p > z; add process p p > w+"),
        (
            f"define p = p / u u~; {DEFAULTS}; define p = p / u u~; generate p p > z",
            "define q = d c s d~ c~ s~; generate q q > z",
        ),
        ("define p=u u~|d d~; define k =p/d d~; generate k k > z", "define k = u u~; generate k k > z"),
        (f"define q = p; {DEFAULTS}; define q = p; generate q q > z", "generate p p > z"),
        ("define q = u u~; generate q q > z; define q = d d~; output; launch", "define q = u u~; generate q q > z"),
        (
            "define q = u u~; generate q q > a a; define q = d d~; generate q q > z",
            "define q = d d~; generate q q > z",
        ),
        ("define p = p b b~; import model sm; generate p p > z", "generate p p > z"),
        (
            "define p = u u~; import model sm-no_b_mass; generate p p > z",
            "import model sm-no_b_mass; define q = u u~ b b~; generate q q > z",
        ),
        (f"import sm-full; {MUONS}", f"import model sm-full; {MUONS}"),
        (f"import model --modelname sm-full; {MUONS}", f"import model sm-full; {MUONS}"),
        (
            f"set nb_core = 2; {MUONS}; set ptl = 300; set MZ=80; set etal =1",
            f"{MUONS}; set ptl 300; set MZ 80; set etal 1",
        ),
        (f"{MUONS}; set\u00a0ebeam\u00a0400/2", f"{MUONS}; set ebeam 200"),
        (f"{MUONS}; set ptl 300; set ptl default; set mz 80; set mass 23 default", MUONS),
        (f"{MUONS}; set ptl 300; set mz 80; set run_card default; set param_card default; update dependent", MUONS),
        (f"{MUONS}; set ht2max 1d5; set ktdurham 0; set pt_max_pdg {{6: 1e5, 25: -1}}; set e_min_pdg {{6: 0}}", MUONS),
        (
            "generate e+ e- > z h, z > mu+ mu-; launch; set cut_decays on; set xqcut 9; set no_parton_cut; set ptl 90",
            "generate e+ e- > z h, z > mu+ mu-; launch",
        ),
    ],
)
def test_two_spellings_are_one_run(written, plain):
    assert sigma(written) == pytest.approx(sigma(plain), rel=1e-9)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("define q = u d; generate e+ e- > 2q u~ u~; define q = d; add process e+ e- > q d~", "anew"),
        (f"import command other.mg5; {MUONS}", "names no model"),
        (f"{MUONS}; update to_slha1", "to_slha1"),
    ],
)
def test_what_has_no_plain_way_is_refused(text, words):
    assert_refused(start(text), words)


def test_default_holds_over_a_card_on_the_command_line():
    Path("run_card.dat").write_text("300 = ptl\n")
    assert sigma(f"{MUONS}; set ptl default", "run_card.dat") == sigma(MUONS) != sigma(MUONS, "run_card.dat")


def test_a_key_may_be_given_twice_with_one_meaning():
    Path("run_card.dat").write_text("300 = ptl\nT = cut_decays\n3d2 = PTL\n.true. = cut_decays\n")
    Path("param_card.dat").write_text(read_text(DATA / "cards/sm.dat") + "\nBlock mass\n 6 173\n")
    assert sigma(MUONS, "run_card.dat", "param_card.dat") == pytest.approx(sigma(f"{MUONS}; set ptl 300"))


def test_update_missing_completes_a_parameter_card():
    Path("param_card.dat").write_text("Block mass\n 23 80\n")
    assert_refused(start(f"{MUONS}; param_card.dat"), "is missing")
    assert sigma(f"{MUONS}; param_card.dat; update missing") == sigma(f"{MUONS}; set mz 80")


def test_a_card_of_leading_order_needs_no_scale_for_loops():
    shutil.copytree(TOY, "model")
    commands = "import model model; generate u u~ > u u~; launch; set ptj 100"
    assert start(commands, "--events", 1, "-o", "events.lhe").returncode == 0
    Path("param_card.dat").write_text(read_xml("events.lhe").find("header/slha").text)
    with Path("model/parameters.py").open("a") as parameters:
        parameters.write("\nMU_R = Parameter('MU_R', 'external', 'real', 91.188, 'mu', 'LOOP', [1])\n")
    assert sigma(commands, "param_card.dat") == pytest.approx(sigma(commands))


def write_banner(run_card, more=""):
    parameters = read_text(DATA / "cards/sm.dat").replace("9.118800e+01", "80")
    commands = f"set gauge unitary; generate e+ e- > mu+ mu-; {DEFAULTS}; output muons".replace("; ", "\n")
    Path("banner.txt").write_text(
        f"<LesHouchesEvents>\n<header>\n<MG5ProcCard>\n<![CDATA[\n{commands}\n]]>\n</MG5ProcCard>\n"
        f"<MGRunCard>\n<![CDATA[\n{run_card}\n]]>\n</MGRunCard>\n<slha>\n{parameters}</slha>\n{more}</header>\n"
    )


def test_a_banner_repeats_its_run_unless_a_card_follows():
    write_banner("300 = ptl\n2 = etal")
    Path("run_card.dat").write_text("200 = ptl\n")
    for cards, least_pt in [((), 300), (("run_card.dat",), 200)]:
        done = run("generate", "banner.txt", *cards, "--events", 0, "--accuracy", 0.05, "--json")
        expected = sigma(f"{MUONS}; set ptl {least_pt}; set etal 2; set mz 80")
        assert json.loads(done.stdout)["sigma_pb"] == pytest.approx(expected)
    assert sigma(f"{MUONS}; banner.txt; set ptl 200") == pytest.approx(expected)


def test_faults_in_a_banner_are_located():
    write_banner("300 = ptl\n2 = ickkw")
    line = read_text("banner.txt").splitlines().index("2 = ickkw") + 1
    assert_refused(run("generate", "banner.txt"), f"banner.txt:{line}: ickkw")
    write_banner("300 = ptl", "<madspin>\nset spinmode odd\n</madspin>\n")
    assert_refused(run("generate", "banner.txt"), "banner.txt:", "spin mode")
    Path("banner.txt").write_text(read_text("banner.txt").split("DECAY")[0])
    assert_refused(run("generate", "banner.txt"), "<slha>", "complete")


def test_madevents_own_banner_gives_its_cross_section():
    with gzip.open(shared("events/ttbar_dilepton_mt173.lhe.gz"), "rt") as events:
        header, init = events.read(1 << 18).split("</init>")[0].split("<init>")
    Path("banner.txt").write_text(header)
    result = json.loads(run("generate", "banner.txt", "--events", 0, "--json").stdout)
    assert_agree((result["sigma_pb"], result["error_pb"]), [float(word) for word in init.split()[10:12]])


@pytest.fixture
def indexed_set(monkeypatch):
    """Installs a PDF set of two members, whose LHAPDF ID 900000 stands only in pdfsets.index."""
    monkeypatch.setenv("LHAPDF_DATA_PATH", str(Path.cwd()))
    source = ROOT / "data/pdf" / SET
    Path("pair").mkdir()
    kept = [line for line in read_text(source / f"{SET}.info").splitlines() if not line.startswith(("SetI", "NumM"))]
    Path("pair/pair.info").write_text("\n".join([*kept, "NumMembers: 2\n"]))
    for member in range(2):
        Path(f"pair/pair_000{member}.dat").symlink_to(source / f"{SET}_0000.dat")
    Path("pdfsets.index").write_text("10042 cteq6l1 4\n900000 pair 1\n")


def test_a_lhaid_is_found_in_the_index(indexed_set):
    commands = "generate u u~ > z; launch; set nevents 1; set pdlabel lhapdf; set lhaid {}"
    assert "pair/1" in start(commands.format(900001), "-o", "events.lhe").stderr
    assert read_xml("events.lhe").find("init").text.split()[6:8] == ["900001"] * 2
    Path("events.lhe").unlink()
    assert_refused(start(commands.format(10042)), "10042", "lhapdf install")


@pytest.mark.parametrize(
    ("sets", "numbers"),
    [("247000", [247000]), ("900000@1", [900001]), ("900001,pair@0,pair", [900000, 900001])],
)
def test_pdf_weights_by_number(indexed_set, sets, numbers):
    arguments = f"['--mur=1', '--muf=1', '--pdf={sets}']"
    done = start(f"generate u u~ > z; launch; set nevents 2; set systematics_arguments = {arguments}", "-o", "e.lhe")
    assert done.returncode == 0, done.stderr
    groups = [group for group in read_xml("e.lhe").iter("weightgroup") if "scale" not in group.get("name")]
    assert [int(weight.get("PDF")) for group in groups for weight in group] == numbers
    nominal, weights = read_weights("e.lhe")
    assert all(weight == pytest.approx(nominal) for weight in weights.values())

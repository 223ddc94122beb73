"""Runs the blocks of the README and the manual, and follows their links. docs/architecture.md has the conventions."""

import ast
import importlib.util
import os
import re
import shutil
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import HEMERA, ROOT, hemera, succeeds

PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
FENCE = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) ([\w.]+\.\w+)(, continued)?\n")


@dataclass
class Block:
    language: str
    marks: list
    text: str

    def missing(self, parts):
        needs = [mark.removeprefix("needs=") for mark in self.marks if mark.startswith("needs=")]
        return [need for need in needs if not is_present(need, parts)]


def is_present(need, parts):
    """An optional part, a Python package or a UFO model. Tests use no GPU and submit no job."""
    if need in parts:
        return parts[need]
    folders = filter(None, os.environ.get("HEMERA_MODEL_PATH", "").split(":"))
    return any(Path(folder, need).exists() for folder in folders) or importlib.util.find_spec(need) is not None


def blocks_of(page):
    return [Block(language, marks.split(), text) for language, marks, text in FENCE.findall(page.read_text())]


def run_page(page, runs_long):
    for name, target in {"examples": ROOT / "examples", "tests": ROOT / "tests", "build": HEMERA.parents[1]}.items():
        Path(name).symlink_to(target)
    environment = os.environ | {"PATH": f"{HEMERA.parent}:{os.environ['PATH']}", "HEMERA_CHECKOUT": str(ROOT)}
    environment |= dict.fromkeys(["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"], "1")
    parts = hemera("devices")["parts"] | {"python": importlib.util.find_spec("hemera") is not None}
    python, lacking = [], set()
    for block in blocks_of(page):
        missing = block.missing(parts) + (["python"] if block.language == "python" and not parts["python"] else [])
        lacking.update(missing)
        runs = not missing and "checkout" not in block.marks and (runs_long or "long" not in block.marks)
        if block.language == "sh":
            succeeds("bash", "-e" if runs else "-n", "-c", block.text, env=environment)
        elif block.language == "python":
            ast.parse(block.text)
            python += [block.text] if runs else []
        elif named := FILE_NAME.match(block.text):
            with open(named[1], "a" if named[2] else "w") as file:
                file.write(block.text)
            if block.language == "toml":
                tomllib.loads(Path(named[1]).read_text())
        else:
            assert block.language == "text", f"nothing uses this block:\n{block.text}"
    if python:
        succeeds(sys.executable, "-c", "\n".join(python), env=environment)
    if lacking:
        pytest.skip(f"all else ran, but only the syntax was checked of what needs {', '.join(sorted(lacking))}")


def pages_with(is_wanted):
    return [name for name, page in PAGES.items() if any(is_wanted(block.marks) for block in blocks_of(page))]


@pytest.mark.parametrize("name", pages_with(lambda marks: True))
def test_the_blocks_run(name):
    run_page(PAGES[name], runs_long=False)


@pytest.mark.long
@pytest.mark.parametrize("name", pages_with(lambda marks: "long" in marks))
def test_the_long_blocks_run(name):
    run_page(PAGES[name], runs_long=True)


@pytest.mark.long
@pytest.mark.parametrize("name", pages_with(lambda marks: "checkout" in marks))
def test_the_blocks_for_a_checkout_run_in_a_clone(name):
    """Of what is committed."""
    succeeds(shutil.which("git"), "clone", str(ROOT), "clone")
    own = ("HEMERA", "PYTHON", "PYTEST", "MAKE")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(own)}
    for block in blocks_of(PAGES[name]):
        if "checkout" in block.marks:
            succeeds("bash", "-e", "-c", block.text, cwd="clone", env=environment)


def prose_of(page):
    return FENCE.sub("", page.read_text())


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]|²", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_every_link_leads_somewhere_and_every_block_is_fenced(page):
    assert not re.findall(r"\n\n    \S.*", prose_of(page))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors_of(path), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\(docs/([\w-]+\.md)\)", PAGES["README.md"].read_text())) == set(PAGES) - {"README.md"}

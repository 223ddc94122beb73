"""Messages that reach Python name its keywords, and not the command's flags."""

import re
from pathlib import Path

import hemera
import pytest
from hemera._engine import in_python_terms

from support import DATA, ROOT

GAUSSIAN = ROOT / "examples/fit/gaussian.toml"
SOURCES = ROOT / "src"
FLAG = re.compile(r"(?<![\w-])(?:--[a-z][\w-]*|-o\b)")
WHOLE_COMMAND = re.compile(r"`hemera [^`]*`")
LITERAL = r'"((?:[^"\\\n]|\\.)*)"'
# Comments, characters and raw strings are matched only so that their quotes are passed over.
TOKEN = re.compile(rf"""//[^\n]*|'(?:[^'\\]|\\.)'|R"(\w*)\((?s:.*?)\)\1"|(?P<text>(?:{LITERAL}\s*)+)""")

# No function of the package runs the code in these files.
COMMAND_ONLY = """
    apps/cli/ apps/python/ apps/commands/amplitude_commands apps/commands/bench_command apps/commands/plan_results
    apps/commands/suite_command apps/commands/tracking_checks input/tracking/truth_reader jobs/evaluate/export
    jobs/generate/gridpack_content jobs/generate/reweight jobs/pulses/card_draft jobs/pulses/card_estimate
"""
# These texts are about the flags of other programs, are part of a report's page, or follow only from a flag.
OTHER_TEXTS = [
    "Give it --mpi=pmix",
    "as in --mur=0.5,1,2",
    "--mur --muf --pdf",
    "--add -add",
    "which --json prints and --histograms FILE writes",
    "Run with --hits or --truth",
    "For the true curves, fit with --profile",
    "Leave out --save-grid",
    "and no --gridpack",
    "there is nothing to estimate from",
    "--points sets how many",
    "--events reads the files again",
    "weigh --precision {}",
    " --hypothesis ",
    " --events {}",
    "--select ",
]


def texts_in(code):
    """The string literals, with neighbours joined as the compiler joins them."""
    found = (token["text"] for token in TOKEN.finditer(code) if token["text"])
    return ["".join(re.findall(LITERAL, text)) for text in found]


def messages_of_engine():
    files = SOURCES.rglob("*.[ch]pp")
    files = [file for file in files if not str(file.relative_to(SOURCES)).startswith(tuple(COMMAND_ONLY.split()))]
    return [text for file in files for text in texts_in(file.read_text()) if " " in text]


def names_a_flag(message):
    return FLAG.search(WHOLE_COMMAND.sub("", in_python_terms(message))) is not None


def test_no_message_in_the_engines_sources_keeps_a_flag():
    """If this fails, give the message a row in src/apps/python/wording.cpp."""
    with_flags = [message for message in messages_of_engine() if names_a_flag(message)]
    assert [message for message in with_flags if not any(text in message for text in OTHER_TEXTS)] == []
    assert [text for text in OTHER_TEXTS if not any(text in message for message in with_flags)] == []


def test_a_new_flag_would_be_found():
    (message,) = texts_in('if (c == \'"\') throw InputError("it is odd. Give "\n    "--even.");  // "--odd"')
    assert names_a_flag(message)


def test_every_phrase_is_one_of_the_engines():
    table = (SOURCES / "apps/python/wording.cpp").read_text()
    phrases = re.findall(rf"^    \{{{LITERAL},", table, re.MULTILINE)
    messages = "\n".join(messages_of_engine())
    assert len(phrases) > 30
    assert [phrase for phrase in phrases if phrase not in messages] == []


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: hemera.fit(GAUSSIAN), r"Give the argument data, or ask for toys=N\.$"),
        (lambda: hemera.fit(GAUSSIAN, [0.1, 0.2], output="toys.csv"), r"^output takes .* toys=N"),
        (lambda: hemera.weigh(ROOT / "examples/weigh/ttbar_reference.toml"), r"Give the argument events\.$"),
        (lambda: hemera.generate("e+ e- > mu+ mu-", integration={"method": "grid"}), "Give events=0, or"),
        (lambda: hemera.read(DATA / "ttbar_weights.csv", ["absent"]), r"hemera\.read gives them all"),
    ],
)
def test_errors_name_keywords(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_notes_name_keywords():
    Path("run.mg5").write_text("generate e+ e- > mu+ mu-\noutput\nlaunch\nset gridpack True\n")
    notes = hemera.generate("run.mg5", events=0).notes
    assert [note for note in notes if note.startswith("Python does not follow gridpack")]


@pytest.mark.parametrize("name", ["--toys", "my --restart -o copy.csv", "--set collider.pdf=NAME"])
def test_the_name_of_a_file_stays_as_it_is(name):
    Path(name).write_text("y\n1\n")
    with pytest.raises(ValueError, match=f": {re.escape(name)}: there is no field 'x'.*hemera.read"):
        hemera.Likelihood(GAUSSIAN, name)
    with pytest.raises(ValueError, match=f"no field '{re.escape(name)}'"):
        hemera.read(DATA / "ttbar_weights.csv", [name])

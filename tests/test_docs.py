"""The docs' commands and examples are run, and their names and links are checked."""

import json
import pkgutil
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from sacmt5.cli.main import app
from sacmt5.export.user_model import USER_OPERATORS
from sacmt5.steps.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "models/reference/README.md"]


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = re.findall(
        r"^(?:uv run | {4})?sacmt5 (.+)", "".join(blocks(page, r"\w*")), re.MULTILINE
    )
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture
def desk(trained_bars_file, tmp_path, monkeypatch):
    shutil.copy(trained_bars_file, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_demo_finds_its_edge_and_says_that_it_is_simulated(desk):
    assert commands("README.md")[0] == ["demo"]
    result = CliRunner().invoke(app, ["demo"], catch_exceptions=False)
    assert "Verdict on a simulated market: edge" in result.stdout
    assert "sacmt5 train" in result.stdout
    assert len(list(desk.glob("models/*/MQL5/Experts/sacmt5/*/*.mq5"))) == 2


def test_the_path_from_a_file_to_an_ea(desk):
    for command in commands("docs/commands.md"):
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    assert (desk / "models/january/summary.json").is_file()
    prop = json.loads((desk / "models/january_prop/summary.json").read_bytes())
    assert (prop["rules"]["risk_percent"], prop["costs"]["commission_per_lot_per_side"]) == (3, 3.5)


def test_the_python_examples(desk, capsys):
    exec("".join(blocks("docs/python.md", "python")), {})
    assert "Score(sampled=True" in capsys.readouterr().out
    for name in re.findall(r"`(sacmt5(?:\.\w+){2,})`", text_of("docs/python.md")):
        assert pkgutil.resolve_name(name)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_examples_of_own_policies(desk):
    pytest.importorskip("torch")
    exec("".join(blocks("docs/policies.md", "python")), {})
    rules = re.findall(r"^\| [A-Z].* \| `(.*\(.*)` \|$", text_of("docs/policies.md"), re.MULTILINE)
    assert len(rules) == 3
    more = [["train", "EURUSD_H1.csv", "--policy", rule] for rule in rules]
    for command in (*commands("docs/policies.md"), *more):
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0


def test_the_operators_that_a_model_may_use_are_listed():
    assert ", ".join(sorted(USER_OPERATORS, key=str.lower)) in " ".join(
        text_of("docs/policies.md").split()
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_shown_is_understood_and_every_link_leads_somewhere(page):
    group = typer.main.get_command(app)
    for name, *arguments in commands(page):
        assert group.commands[name].make_context(name, arguments)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_setting_is_listed_with_its_default():
    page, defaults = text_of("docs/settings.md"), Settings().model_dump()
    sections = [defaults.pop(name) for name in ("costs", "rules", "agent", "sac")]
    for name, value in (item for section in (defaults, *sections) for item in section.items()):
        shown = "unset" if value in (None, {}) else f"`{json.dumps(value)}`"
        assert f"| `{name}` | {shown} |" in page
    [example] = blocks("docs/settings.md", "toml")
    assert Settings().changed(**tomllib.loads(example)).rules.day_start_hour == 1

"""`watch` on made-up runs and journals."""

import json
import os
import shutil
import subprocess
import sys
from datetime import date, datetime

import numpy as np
import pytest
from typer.testing import CliRunner

from sacmt5.cli.main import app
from sacmt5.errors import UserError
from sacmt5.steps.watch import watch
from tests.watch.made_up import FORMAT1, STORED, daily_money, made_up_journal, made_up_run


@pytest.fixture
def run(tmp_path):
    return made_up_run(tmp_path / "run")


@pytest.fixture
def journal(tmp_path):
    return lambda *figures, name="account.csv", **more: made_up_journal(
        tmp_path / name, *figures, **more
    )


@pytest.fixture
def doubtful(tmp_path):
    return lambda **changes: made_up_run(
        tmp_path / "doubtful", daily_money(0.5), **{"verdict": "inconclusive"} | changes
    )


@pytest.mark.parametrize(
    ("sharpe", "more", "status", "code"),
    [
        (3, {}, "on-track", 0),
        (3, {"days": 10}, "too-early", 0),
        (-5, {}, "alarm", 3),
        (5, {"spread": 30}, "costly", 4),
        (5, {"spread": 20, "shadow": True}, "costly", 4),
        (3, {"spread": 11}, "on-track", 0),
    ],
)
def test_the_status_its_exit_code_and_its_page(run, journal, sharpe, more, status, code):
    result = CliRunner().invoke(app, ["watch", str(run), str(journal(sharpe, **more))])
    assert (result.exit_code, result.stdout.split(".")[0]) == (code, f"Status: {status}")
    assert f"Status: {status}" in (run / "watch/account.html").read_text("utf-8")


def test_an_alarm_keeps_its_day_as_the_journal_grows(run, journal):
    whole = journal(-5)
    day, lines = watch(run, whole).alarm_day, whole.read_text().splitlines(keepends=True)
    last_line = max(at for at, line in enumerate(lines) if f"decision,{day:%Y.%m.%d}" in line)
    whole.write_text("".join(lines[: last_line + 1]))
    assert watch(run, whole).alarm_day is None  # That day might not be over.
    whole.write_text("".join(lines[: last_line + 3]))
    assert watch(run, whole).alarm_day == day


def test_the_tested_range_widens_for_the_error_in_the_tests_mean(tmp_path, journal):
    daily = np.tile([60.0, -40.0], 60)
    profit = watch(made_up_run(tmp_path / "short", daily), journal(3)).profit
    assert profit.expected_money == pytest.approx(daily.sum())
    # 120 days of luck, and as much again for a mean that was taken from 120.
    reach = 1.96 * 50 * (2 * 120) ** 0.5
    assert profit.high_money - profit.expected_money == pytest.approx(reach, rel=0.001)


def test_an_ea_that_has_gone_quiet_or_halted_has_stopped(run, journal):
    path = journal(3, days=30)  # To Friday 12 February.
    os.utime(path, (0, datetime(2021, 2, 12).timestamp()))
    assert watch(run, path, today=date(2021, 2, 16)).status == "on-track"
    assert watch(run, path, today=date(2021, 2, 18)).exit_code == 5
    path.write_text("SAC_DRAWDOWN_LIMIT".join(path.read_text().rsplit("SAC_DONE", 1)))
    assert watch(run, path, today=date(2021, 2, 12)).status == "stopped"


@pytest.mark.parametrize("shadow", [False, True])
def test_forward_bars_confirm_an_inconclusive_run_and_leave_its_files(doubtful, journal, shadow):
    run = doubtful(objections=["assumed_spread", "activity"])
    before = (run / "summary.json").read_bytes()
    assert watch(run, journal(1, shadow=shadow)).status == "unproven"
    assert watch(run, journal(6, 170, shadow=shadow)).status == "confirmed"
    assert (run / "summary.json").read_bytes() == before


def test_only_bars_after_the_runs_data_count(doubtful, journal):
    found = watch(doubtful(), journal(6, 170, start="2020-05-18"))
    assert (found.status, found.profit.days) == ("unproven", 6)
    assert found.profit.first == datetime(2021, 1, 1)


@pytest.mark.parametrize(
    ("changes", "more", "words"),
    [
        ({"objections": ["gaps", "timing"]}, {}, "verdict: gaps."),
        ({"objections": ["one_from_a_later_release"]}, {}, "one_from_a_later_release"),
        ({"objections": ["late_fill"]}, {"shadow": True}, "no real fills"),
        ({"risk": STORED["risk"] | {"wiped_out": "2020-01-01"}}, {}, "size"),
        ({"verdict": "no-edge"}, {}, "don't overturn"),
        ({"contract": STORED["contract"]}, {}, "Train it again"),
        ({}, {"name": "tester_1.csv"}, "can be repeated"),
        ({}, {"gaps": True}, "lies in the gaps"),
        ({}, {"spread": 0}, "less than any broker's"),
    ],
)
def test_what_forward_profit_does_not_answer(doubtful, journal, changes, more, words):
    found = watch(doubtful(**changes), journal(6, 170, **more))
    assert found.evidence_of_edge > 40
    assert found.status == "unproven"
    assert words in " ".join(found.reasons)


def test_holding_through_a_rise_confirms_nothing(doubtful, journal):
    found = watch(doubtful(), journal(6, 170, side=1))
    assert found.profit.sharpe > 5
    assert (found.status, found.evidence_of_edge) == ("unproven", 1)


def test_the_run_and_journal_of_format_1(tmp_path):
    run = shutil.copytree(FORMAT1 / "run", tmp_path / "run")
    found = watch(run, FORMAT1 / "journal.csv", today=date(2015, 9, 8))
    assert (found.status, found.profit) == ("unproven", None)
    assert found.costs[0].paid == pytest.approx(8)
    assert "60 of the journal's 60 bars" in found.notes[0]


def test_mistakes_are_named_and_nothing_is_overwritten(run, journal):
    path = journal(3, days=5)
    with pytest.raises(UserError, match=r"ending in \.html"):
        watch(run, path, path)
    books = (run / "books.csv").read_text()
    (run / "books.csv").write_text(books[: len(books) // 2])
    with pytest.raises(UserError, match=r"books\.csv is missing or damaged"):
        watch(run, path)
    path.write_text(path.read_text().replace(STORED["models_sha256"], "other"))
    with pytest.raises(UserError, match="written by other models"):
        watch(run, path)


def test_text_stays_text_on_the_page(tmp_path, journal):
    run = made_up_run(tmp_path / "run", name="<b>bold</b>")
    assert "<b>bold" not in watch(run, journal(3, days=5)).page.read_text("utf-8")


def test_none_of_the_commands_imports_tensorflow(doubtful, journal):
    run, path = str(doubtful()), str(journal(6, 170))
    commands = [["runs", run], ["compare", run, run], ["watch", run, path, "--json"]]
    script = (
        "import sys; from sacmt5.cli.main import app\n"
        f"for command in {commands!r}: app(command, standalone_mode=False)\n"
        "assert not {'tensorflow', 'keras'} & set(sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert json.loads(printed[printed.index(b"{") :])["status"] == "confirmed"

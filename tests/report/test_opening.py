"""The first screen: the verdict, and what to do about it."""

import re
import shlex
import shutil

import numpy as np
import pytest
import typer
from lxml import html

from sacmt5.cli.main import app
from sacmt5.evidence.metrics import hurdle
from sacmt5.files import new_folder
from sacmt5.market.costs import Costs
from sacmt5.report import advice
from sacmt5.report.figures import Page
from sacmt5.report.folds import what_trades_next
from sacmt5.report.write import add_forward_test
from tests.evidence.backtests import market_on, simulation
from tests.report.pages import FORWARD, banded, folds, on_each_screen, write_run


def is_on_the_first_screen(page, locator):
    box = locator.first.bounding_box()
    return box["y"] + box["height"] <= page.viewport_size["height"]


def commands_in(folder):
    page = html.fromstring((folder / "report.html").read_bytes())
    return [shlex.split(code.text)[1:] for code in page.find_class("command")]


def assert_understood(commands):
    group = typer.main.get_command(app)
    for name, *arguments in commands:
        filled = [re.sub("^(POINTS|MONEY|LOTS)$", "12", word) for word in arguments]
        assert group.commands[name].make_context(name, filled)


@pytest.mark.parametrize(
    ("kind", "verdict", "notice", "first_command"),
    [
        ("edge", "edge", "Expect less profit than this", "compile"),
        ("forward", "edge", "Expect less profit than this", "reconcile"),
        ("inconclusive", "inconclusive", "would show it half the time", "pull"),
        (
            "flat",
            "no edge",
            "4.0% of the full size, which is under half a lot step. A larger --max",
            "train",
        ),
        ("basket", "edge", "Expect less profit than this", "compile"),
    ],
)
@on_each_screen
def test_the_first_screen_says_what_to_do(
    visit, report, screen, kind, verdict, notice, first_command
):
    page = visit(report(kind).folder, screen)
    assert page.locator("h2").first.inner_text() == f"Verdict: {verdict}"
    assert is_on_the_first_screen(page, page.get_by_text(notice))
    assert page.locator(".command").first.inner_text().startswith(f"sacmt5 {first_command} ")
    assert is_on_the_first_screen(page, page.locator(".command"))


@on_each_screen
def test_inconclusive_has_four_ways_on_and_says_how_much_data_it_takes(visit, report, screen):
    folder, summary, _ = report("inconclusive")
    page = visit(folder, screen)
    ways = page.locator("#next summary").all_inner_texts()
    assert ways[:4] == ["More years", "More symbols", "Real spreads", "Shadow mode"]
    assert f"a test of {(hurdle(2) / summary.test.sharpe) ** 2:.1f} years" in page.inner_text(
        "#verdict"
    )
    page.get_by_text("Real spreads").click()
    words = shlex.split(page.locator(".command", has_text="evaluate").inner_text())
    assert words[2:4] == [str(folder), str(folder.parent / "EURUSD_H1.csv")]


@pytest.mark.parametrize("chance", [0.5, 0.8])
def test_the_years_quoted_show_an_edge_that_often(chance):
    days = round(260 * advice.years_to_show(1.5, tries=3, chance=chance))
    daily = np.random.default_rng(0).normal(1.5 / 260**0.5, 1, (2000, days))
    t = daily.mean(axis=1) / daily.std(axis=1) * days**0.5
    assert (t > hurdle(3)).mean() == pytest.approx(chance, abs=0.03)


@pytest.mark.parametrize(
    ("sharpe", "low", "objections", "said", "first"),
    [
        (0.1, -1, (), "no history is long enough", "More years"),
        (-0.2, -1, (), "about 8 years of test like this would rule out", "More years"),
        (0.9, -1, ("assumed_spread",), "half the time", "Real spreads"),
        (2, 1, ("late_fill",), "real prices", "Test it on real ticks"),
        (2, 1, ("faded",), "only newer bars", "Shadow mode"),
        (2, 1, ("coarse",), "a larger size", "A larger size"),
        (2, 1, ("gaps",), "not more of the same bars", "Deal with the check that failed"),
    ],
)
def test_the_way_on_fits_what_stood_in_the_way(report, sharpe, low, objections, said, first):
    run = report("inconclusive").summary
    shown = run.significance.model_copy(update={"deflated_low": low, "timing_low": low})
    test = run.test.model_copy(update={"sharpe": sharpe})
    run = run.model_copy(update={"test": test, "significance": shown, "objections": objections})
    assert said in dict(advice.notices(run, Page()))["What would settle it:"]
    assert advice.next_steps(run, Page())[0].title == first


@pytest.mark.parametrize("kind", ["edge", "inconclusive", "flat"])
def test_every_command_is_understood(report, kind):
    assert_understood(commands_in(report(kind).folder))


@pytest.mark.parametrize(
    ("changes", "taking_bars"),
    [
        ({"verdict": "edge"}, ["retrain"]),
        ({"verdict": "inconclusive"}, ["train", "evaluate"]),
        ({"verdict": "inconclusive", "objections": ("coarse",)}, ["train"]),
    ],
)
def test_a_baskets_commands_name_all_its_bars(report, changes, taking_bars):
    folder, summary, _ = report("basket")
    page = Page.model_validate_json((folder / "report.json").read_bytes())
    steps = advice.next_steps(summary.model_copy(update=changes), page)
    commands = [shlex.split(command)[1:] for step in steps for command in step.commands]
    bars = {str(folder.parent / f"{name}_H1.csv") for name in ("EURUSD", "USDJPY", "XAUUSD")}
    assert [words[0] for words in commands if bars <= set(words)] == taking_bars
    assert "--max-lots" not in str(steps)
    assert_understood(commands)


def test_commands_name_the_finished_folder_and_follow_it_when_it_moves(report, tmp_path):
    first, moved = tmp_path / "a $(run); 'x'", tmp_path / "moved"
    with new_folder(first) as draft:
        write_run(draft, report("edge").result)
    assert commands_in(first)[0] == ["compile", str(first)]
    add_forward_test(shutil.move(first, moved), FORWARD)
    assert commands_in(moved)[0] == ["reconcile", str(moved), "JOURNAL"]


@on_each_screen
def test_a_last_fold_that_is_flat_is_on_the_first_screen_beside_the_others(
    visit, report, tmp_path, screen
):
    write_run(tmp_path, report("edge").result, folds=folds(0.01, 0.03, 0.04, 0))
    page = visit(tmp_path, screen)
    assert is_on_the_first_screen(page, page.get_by_text("From 2017-12-30 the EA is flat"))
    assert commands_in(tmp_path)[0] == ["retrain", str(tmp_path), "BARS"]
    assert page.locator(".folds .size").all_inner_texts() == ["0.000", "0.040", "0.030", "0.010"]
    assert "move_8h 60%" in page.inner_text(".folds tbody tr:last-child")
    marks = page.evaluate("document.querySelector('.zooms').layout.shapes")
    assert [mark["x0"] for mark in marks if mark["type"] == "line"] == ["2017-01-02", "2017-07-03"]
    assert page.locator(".legendtext", has_text="A new fold").count() == 1


@pytest.mark.parametrize(
    ("trusts", "lots", "said"),
    [
        ((1, 1), (0.1, 0.3), "aims for a yearly volatility of 5%."),
        (
            (1, 0.4),
            (0.1, 0.1),
            "of 2%, which is 40% of its usual size, since the evidence is weak.",
        ),
        ((0.5, 1), (0.1, 0.1), "50% of the usual size, so it risks more than the test shows."),
        ((1, 1), (0.1, 0), "it never asks for as much as one lot step."),
    ],
)
def test_sized_by_risk_it_is_the_risk_that_grows_and_not_the_lots(report, trusts, lots, said):
    run = report("basket").summary
    sized = [
        fold.model_copy(update={"trust": trust, "mean_lots": mean})
        for fold, trust, mean in zip(run.folds, trusts, lots, strict=False)
    ]
    assert what_trades_next(run.model_copy(update={"folds": sized})).endswith(said)


@pytest.mark.parametrize(
    ("wanted", "terms", "sizes", "said"),
    [
        (1, {"costs": Costs(spread_bp=11)}, (), "The spread limit is 10 basis points"),
        (1, {"max_lots": None, "deposit": 100}, (), "A larger --deposit or --risk would trade"),
        (0, {}, (0, 0, 0, 0), "No fold found a signal sure enough"),
        (0, {}, (0, 0, 0, 0.05), "The tested folds held nothing, so it risks more"),
        (0, {}, (), "The policy asked for none"),
    ],
)
def test_a_flat_policy_says_why(tmp_path, wanted, terms, sizes, said):
    backtest = banded(wanted, market_on(simulation().bars, **terms), learn=range(0))
    write_run(tmp_path, backtest, folds=folds(*sizes) if sizes else ())
    page = html.fromstring((tmp_path / "report.html").read_bytes())
    assert said in page.get_element_by_id("verdict").text_content()

"""Risk in money and the prop challenge, against real simulations at the size typed in."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sacmt5.evidence.books import trading_days
from sacmt5.evidence.risk import monthly_worst_days, unrounded_bands
from sacmt5.history.clock import parse_clock
from sacmt5.market.costs import Costs
from sacmt5.market.simulator import simulate
from sacmt5.steps.evaluate import evaluate
from tests.evidence.backtests import FREE, bars_through, market_on, simulation
from tests.report.pages import (
    at_size,
    banded,
    figure,
    half_informed,
    informed,
    losses_of,
    losses_on,
    on_each_screen,
    type_in,
    write_run,
)


def test_another_size_gives_what_the_simulator_gives_at_that_size(visit, tmp_path):
    bars = simulation().bars
    bars = bars[(np.arange(len(bars)) < 12_000) | (np.arange(len(bars)) > 12_400)]  # A hole.
    costs = Costs(commission_per_lot_per_side=3, slippage_points_per_lot=0.5)
    market = replace(market_on(bars, costs, day_start_hour=5), clock=parse_clock("UTC"))
    backtest = banded(0.2 * informed()[: len(bars)], market, half_width=0.05)
    tested = write_run(tmp_path, backtest)
    page = visit(tmp_path)
    assert losses_on(page) == pytest.approx(losses_of(tested), abs=0.011)
    for lots in (0.04, 0.37, 2):
        type_in(page, lots=lots)
        real = at_size(backtest, max_lots=lots)
        expected = losses_of(real)
        assert losses_on(page) == pytest.approx(expected, abs=expected[2] / 1000)
    assert real.test.max_drawdown != pytest.approx(20 * tested.test.max_drawdown, rel=0.05)

    worst = trading_days(real.books.index)[real.books["day_loss"].argmax()]
    assert page.inner_text("[name=worstDate]").endswith(str(worst))
    type_in(page, limit=3)
    breaches = (monthly_worst_days(real.books, [market]) >= 300).mean()
    assert 0.05 < breaches < 0.95
    assert page.inner_text("[name=breach]") == f"{breaches:.0%}"


@pytest.mark.parametrize(
    ("wanted", "rules"),
    [
        (informed(), {"stop_loss_percent": 0.3, "stop_pause_hours": 5}),
        (
            half_informed(),
            {"stop_loss_percent": 1, "flat_over_weekend": True, "max_spread_bp": 0.8},
        ),
    ],
)
def test_each_size_meets_its_own_stops_and_guards(visit, tmp_path, wanted, rules):
    bars = simulation().bars
    bars = replace(bars, spread_points=np.where(bars.hour % 5, 8.0, 20.0))
    backtest = banded(wanted, market_on(bars, **rules))
    assert write_run(tmp_path, backtest).test.stops > 5
    page = visit(tmp_path)
    for lots in (0.03, 0.2):
        type_in(page, lots=lots)
        assert losses_on(page) == pytest.approx(
            losses_of(at_size(backtest, max_lots=lots)), abs=0.02
        )


def test_a_policy_that_no_band_describes_is_resized_from_its_positions():
    market, bars = market_on(simulation().bars), range(1000, 1200)

    def halfway(sized):
        return lambda bar, held: round((held + 0.6 * sized.allowed_steps[bar]) / 2)

    low, high = unrounded_bands(simulate(market, halfway(market), bars), market, halfway, bars)
    assert (low[-1], high[-1]) == pytest.approx((0.6, 0.6), abs=1e-4)


def test_a_trained_runs_report_agrees_with_evaluate(
    visit, trained_run, trained_bars_file, tmp_path
):
    start = trained_run.summary.folds[0].first_day
    larger = evaluate(
        trained_run.folder,
        trained_bars_file,
        tmp_path / "2",
        from_date=start,
        rules={"risk_percent": 12, "deposit": 50_000},
    )
    page = visit(trained_run.folder)
    type_in(page, risk=12, account=50_000)
    assert losses_on(page) == pytest.approx(losses_of(larger.summary, 50_000), rel=0.005)


@on_each_screen
def test_after_back_the_results_are_those_of_the_fields(visit, report, screen):
    folder = report("edge").folder
    page = visit(folder, screen)
    type_in(page, lots=10)
    assert page.inner_text("[name=breach]") != "Never in the test"
    page.goto((folder / "summary.json").as_uri())
    page.go_back()
    page.wait_for_selector("[name=size]:has-text('lots')")
    assert page.input_value("[name=lots]") == "0.1"
    assert page.inner_text("[name=breach]") == "Never in the test"


@pytest.mark.parametrize("day", [0, 50, 99])
def test_a_breach_counts_the_same_wherever_it_falls(day):
    days = pd.bdate_range("2024-01-01", periods=100)
    books = pd.DataFrame({"day_loss": 600.0 * (np.arange(100) == day)}, days)
    assert (monthly_worst_days(books, [market_on(simulation().bars)]) >= 500).mean() == 0.21


def test_a_bad_field_is_named_and_leaves_no_figure_behind(visit, report):
    page = visit(report("edge").folder)
    for name, typed, said in (
        ("months", "13", "Months allowed: enter a number above 0 and up to 12"),
        ("account", "", "Account, USD: enter a number above 0"),
        ("lots", "0.001", "Full position, lots: enter a number from 0.01"),
    ):
        type_in(page, **{name: typed})
        assert said in page.inner_text("#sizing")
        assert not re.search(r"\d", "".join(page.locator("table output").all_inner_texts()))


@on_each_screen
def test_a_challenge_ends_at_whichever_comes_first(visit, tmp_path, screen):
    """Each day, one lot falls 300 by noon and closes 100 up."""
    hours = np.arange(24 * 70 + 1)
    prices = 1.1 + 0.001 * (hours // 24) - 0.003 * (hours % 24 == 12)
    prices += 0.001 * (hours % 24 > 12)
    bars = bars_through(prices.round(5), "2024-01-01T00")
    market = market_on(bars, FREE, max_lots=1, stop_loss_percent=0, rollover_guard=False)
    write_run(tmp_path, banded(1, market, 0, learn=range(0), test=range(240, len(bars))))
    page = visit(tmp_path, screen)

    def outcome(column="tested", **typed):
        type_in(page, **typed)
        ends = ("passed", "daily", "total", "time")
        [end] = [end for end in ends if page.inner_text(f"[name={column}_{end}]") == "Over 99%"]
        return end

    assert (outcome(target=9.5), figure(page, "tested_days")) == ("passed", 10)
    assert outcome("even") == "time"
    assert (outcome(lots=0.5), figure(page, "tested_days")) == ("passed", pytest.approx(19, abs=1))
    assert outcome(months=0.5) == "time"
    assert outcome(lots=2, months=12) == "daily"
    assert outcome(limit=7, total=5) == "total"


def test_with_no_edge_the_chance_of_passing_is_the_gamblers(visit, report):
    """A fair game reaches +a before -b with the chance b / (a + b)."""
    page = visit(report("inconclusive").folder)
    type_in(page, lots=1, limit=100, target=10, total=20)
    passed, failed = figure(page, "even_passed"), figure(page, "even_total")
    assert passed / (passed + failed) == pytest.approx(2 / 3, abs=0.07)
    assert figure(page, "tested_passed") > passed
    page.select_option("[name=from]", "peak")
    assert figure(page, "even_passed") < passed

"""A basket's report: the account first, then each symbol, however much of the bars it carries."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from sacmt5.cli.verdict import print_verdict
from sacmt5.evidence.books import by_day
from sacmt5.evidence.judge import judge
from sacmt5.evidence.risk import daily_losses
from sacmt5.market.simulated import simulate_bars
from sacmt5.report import basket as words
from sacmt5.report import write
from sacmt5.report.figures import Page
from sacmt5.report.packing import bytes_of
from tests.evidence.backtests import CONTRACT, market_on
from tests.report.pages import (
    DESKTOP,
    PHONE,
    at_size,
    banded,
    basket,
    drawn,
    folds,
    losses_of,
    losses_on,
    on_each_screen,
    rows_of,
    type_in,
    write_run,
)


def number(text):
    return float(text.replace(",", "").replace("\N{EN DASH}", "0").rstrip("%"))


def totals(books):
    lots = books["steps"] / 100
    return [books["orders"].sum(), max(lots.max(), 0), -min(lots.min(), 0), books["net"].sum()]


def figures(rows):
    return np.array([[number(cell) for cell in row[1:]] for row in rows])


def to_the_cent(rows):
    return pytest.approx(np.array(rows), abs=0.0052)


@pytest.fixture(scope="module")
def resized(report):
    @cache
    def judged(risk, account):
        backtests = [symbol.backtest for symbol in report("basket").result.symbols]
        return at_size(*backtests, risk_percent=risk, deposit=account)

    return judged


def write_without(column, folder, report, monkeypatch):
    """The basket, with room for its bars' columns only as far as that one."""
    whole, _, result = report("basket")
    symbols = Page.model_validate_json((whole / "report.json").read_bytes()).tape.symbols
    names = list(symbols[0].bars)
    dropped = [{name: one.bars[name] for name in names[names.index(column) :]} for one in symbols]
    room = (whole / "report.html").stat().st_size - bytes_of(*dropped)
    monkeypatch.setattr(write, "MOST_BYTES", room + 20_000)
    write_run(folder, result)


@on_each_screen
def test_the_account_comes_first_and_then_each_symbols_share(visit, report, screen):
    folder, summary, result = report("basket")
    page = visit(folder, screen)
    assert page.locator("h2").all_inner_texts()[3:5] == ["What the account did", "Each symbol"]
    assert "at a risk of 5% a year on a deposit of 100,000 USD" in page.inner_text("header")
    tiles = " ".join(page.inner_text(".tiles").split())
    assert f"{summary.test.volatility:.2%} Asked for 5%" in tiles
    assert f"Peak leverage {summary.risk.peak_leverage:.2f}" in tiles

    shares = rows_of(page, "#shares")
    assert [row[0] for row in shares] == ["EURUSD", "USDJPY", "XAUUSD"]
    assert figures(shares)[:, 2:].sum(axis=0) == pytest.approx([100] * 3, abs=1.5)
    nets = np.array([symbol.books["net"].sum() for symbol in result.symbols])
    assert figures(shares)[:, 2] == pytest.approx(100 * nets / nets.sum(), abs=0.5)
    assert "move_8h is shared by all 3." in page.inner_text("#symbols")
    assert "is on USDJPY alone, and reversed on EURUSD." in page.inner_text("#symbols")
    assert "unrounded, with a full position at the account's risk" in page.inner_text("#baselines")
    spreads = [symbol.test.mean_spread_points for symbol in summary.symbols]
    assert figures(rows_of(page, "#costs"))[:, 1] == pytest.approx(spreads, abs=0.05)
    page.click(".terms summary:has-text('USDJPY')")
    yen = " ".join(page.locator(".terms").nth(1).inner_text().split())
    assert "Commission 1.00 USD" in yen
    assert "takes each day's from USDJPY" in yen


@pytest.mark.parametrize(
    ("without", "screen", "bar_columns"),
    [(None, DESKTOP, 5), (None, PHONE, 5), ("profit", PHONE, 4), ("time", DESKTOP, 0)],
)
def test_any_month_and_day_of_any_symbol_can_be_read(
    visit, report, tmp_path, monkeypatch, without, screen, bar_columns
):
    folder, _, result = report("basket")
    if without:
        write_without(without, folder := tmp_path, report, monkeypatch)
    page, gold = visit(folder, screen), result.symbols[2]
    assert ("profit goes by the day" in page.inner_text("main")) == bool(without)
    page.click("[title='Mar 2017']")
    days = result.books.loc["2017-03"].resample("B")[["orders", "net"]].sum()
    assert figures(rows_of(page, "#reader .scroll:first-child")) == to_the_cent(days)
    assert figures(rows_of(page, "#reader .scroll:last-child")) == to_the_cent(
        [totals(symbol.books.loc["2017-03"]) for symbol in result.symbols]
    )

    page.click("#reader button:has-text('XAUUSD')")
    assert page.input_value("#symbol") == "XAUUSD"
    assert figures(rows_of(page, "#symbol-reader")) == to_the_cent(
        [totals(day) for _, day in gold.books.loc["2017-03"].resample("B")]
    )
    page.click("#symbol-reader button:has-text('2017-03-14')")
    day, bars = gold.books.loc["2017-03-14"], rows_of(page, "#symbol-reader")
    assert figures(rows_of(page)[2:]) == to_the_cent([totals(day)])
    assert [len(row) for row in bars] == [bar_columns] * 20 * bool(bar_columns)
    assert sum(bool(row[2]) for row in bars) == day["orders"].sum() * bool(bar_columns)
    for title, name, books in (
        ("Profit", "This policy", result.books.loc["2017-03-14"]),
        ("Its profit", "This symbol", day),
    ):
        assert drawn(page, title)[0][name]["y"][-1] == pytest.approx(
            books["net"].sum() / 1000, abs=2e-4
        )
    bids = drawn(page, "Price")[0]["Bid"]["y"]
    assert len(bids) > 1
    assert min(bids) > 500

    page.fill(".ranges input", "2016-09-06")  # Gold has yet to join.
    assert "no bars here" in page.inner_text("#symbol-reader")
    page.select_option("#symbol", "USDJPY")
    assert 50 < drawn(page, "Price")[0]["Bid"]["y"][-1] < 200


def test_it_is_traded_again_at_the_risk_and_deposit_typed_in(visit, report, resized):
    folder, summary, _ = report("basket")
    page = visit(folder, PHONE)
    assert losses_on(page) == pytest.approx(losses_of(summary, 100_000), abs=0.011)
    assert not page.inner_text("[name=caution]")
    for risk, account, caution in (
        (7, 7000, "USDJPY is only 4.2 lot steps"),
        (95, 100_000, "leverage cap"),
    ):
        type_in(page, risk=risk, account=account)
        real = resized(risk, account)
        assert losses_on(page) == pytest.approx(losses_of(real, account), rel=0.002)
        assert page.inner_text("[name=size]").endswith("traded again:")
        assert caution in page.inner_text("[name=caution]")

    # One set of limits watches the account, and a challenge is played on these days.
    days = page.evaluate("async () => booksAt(await timesReady, {risk: 7, account: 7000}).days")
    books = resized(7, 7000).books
    net = by_day(books["net"])
    low = books["lowest_equity"].resample("B").min() - (7000 + net.cumsum() - net)
    assert [day["loss"] for day in days] == pytest.approx(daily_losses(books), abs=0.01)
    assert [day["low"] for day in days] == pytest.approx(low.clip(upper=0).tolist(), abs=0.01)


def test_too_large_to_trade_again_it_scales_only_where_that_is_right(
    visit, report, resized, tmp_path, monkeypatch
):
    write_without("band_low", tmp_path, report, monkeypatch)
    page = visit(tmp_path, PHONE)
    assert "too large for the page to trade again" in page.inner_text("#risk")
    for risk, account, how, error in (
        (10, 5000, "traded again:", 1e-4),
        (8, 40_000, "scaled from the nearest size traded:", 0.1),
        (5, 10_000_000, "scaled from the nearest size traded:", 0.1),  # Slippage takes a third.
    ):
        type_in(page, risk=risk, account=account)
        assert page.inner_text("[name=size]").endswith(how)
        real = losses_of(resized(risk, account), account)
        assert losses_on(page) == pytest.approx(real, rel=error)
    type_in(page, account=10**11)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    type_in(page, account=6000)
    assert page.inner_text("[name=size]").endswith("The nearest size traded is 5,000 USD.")
    assert not re.search(r"\d", "".join(page.locator("table output").all_inner_texts()))


def test_with_fixed_lots_each_symbol_holds_the_lots_typed_in(visit, tmp_path):
    backtests = [replace(one, folds=()) for one in basket(max_lots=0.1)]
    write_run(tmp_path, judge(*backtests))
    page = visit(tmp_path)
    assert "up to 0.1 lots of each symbol" in page.inner_text("header")
    type_in(page, lots=0.53)
    real = at_size(*backtests, max_lots=0.53)
    assert losses_on(page) == pytest.approx(losses_of(real, 100_000), rel=0.002)


@pytest.mark.parametrize(
    ("strengths", "said"),
    [
        ([1, 0.4, 0.3, 0], "shared by 2 of 4: A, B"),
        ([1, 0.9, 0.8, -0.5], "shared by 3 of 4: all but D, and reversed on D"),
        ([1] * 7 + [0] * 7, "shared by 7 of 14: A, B, C, D, E and 2 more"),
    ],
)
def test_an_effect_names_the_symbols_that_have_it(report, strengths, said):
    fold, *_ = folds(
        1, 1, 1, 1, effects={"x": dict(zip("ABCDEFGHIJKLMN", strengths, strict=False))}
    )
    assert words.effects(report("basket").summary, fold)[0].reach == said


def test_the_terminal_stays_short_for_24_symbols_and_26_folds(report, capsys):
    run = report("basket").summary
    many = {"symbols": run.symbols * 8, "folds": run.folds[:2] * 13, "notes": ("A repair.",) * 40}
    print_verdict(run.model_copy(update=many))
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert len(lines) < 75
    text, gold = " ".join(lines), run.symbols[2]
    assert f"Volatility {run.test.volatility:.1%} a year, against the 5% asked for" in text
    assert f"12-month momentum {run.baselines['yearly_momentum'].sharpe:.2f}" in text
    assert "The report has the 20 before those: 20 made money" in text
    assert "move_8h is shared by all 3" in text
    shares = " ".join(f"{share:.0%}" for _, share in gold.share)
    assert lines.count(f"XAUUSD {gold.test.sharpe:.2f} {gold.test.net_return:+.2%} {shares}") == 8


@pytest.mark.slow
def test_twelve_symbols_of_ten_years_fit_in_eight_megabytes_with_every_order(tmp_path):
    """A large account that changes its positions on most bars, which packs the worst."""
    backtests = []
    for seed in range(12):
        made = simulate_bars(years=10, seed=seed)
        contract = CONTRACT.model_copy(update={"symbol": f"PAIR{seed}"})
        market = market_on(made.bars, contract=contract, max_lots=None, deposit=1e6, risk_percent=1)
        split = {"learn": range(240, 12_480), "test": range(12_480, len(made.bars))}
        backtests.append(banded(8 * made.drift / made.volatility, market, **split))
    write_run(tmp_path, judge(*backtests))
    assert (tmp_path / "report.html").stat().st_size < 8_000_000
    assert Page.model_validate_json((tmp_path / "report.json").read_bytes()).tape.has("steps")

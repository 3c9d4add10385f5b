"""A real browser with the network off, and a report of each kind."""

import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import sync_playwright

from sacmt5.evidence.judge import BacktestResult, judge
from sacmt5.evidence.summary import Summary
from sacmt5.market.policies import replay
from sacmt5.report.write import add_forward_test
from tests.evidence.backtests import informed_steps, market_on, simulation
from tests.report.pages import (
    DESKTOP,
    EFFECTS,
    FORWARD,
    PHONE,
    banded,
    basket,
    folds,
    half_informed,
    informed,
    write_run,
)


class Report(NamedTuple):
    folder: Path
    summary: Summary
    result: BacktestResult


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def tab(browser):
    """One for each screen, since a new one takes longer to start than a report does to open."""

    @cache
    def of(is_phone):
        # Far from UTC, so that a date which passes through the reader's zone shows.
        screen = PHONE if is_phone else DESKTOP
        page, faults = browser.new_page(offline=True, timezone_id="Pacific/Honolulu", **screen), []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda asked: asked.url.startswith("file:") or faults.append(asked.url))
        return page, faults

    return of


@pytest.fixture
def visit(tab):
    """Opens a folder's report, and fails the test on any request or console message."""
    heard = []

    def open_report(folder, screen=DESKTOP, color_scheme="light"):
        page, faults = tab(screen == PHONE)
        faults.clear()
        heard.append(faults)
        page.emulate_media(color_scheme=color_scheme)
        page.goto((folder / "report.html").as_uri())
        page.evaluate("async () => void (typeof ready === 'object' && await ready)")
        in_view = page.locator(".chart:not(details .chart)")
        assert in_view.count() == in_view.locator(".cartesianlayer").count()
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["viewport"]["width"]
        assert not {"nan", "NaN", "inf", "undefined"} & set(page.inner_text("main").split())
        return page

    yield open_report
    assert not any(heard)


@pytest.fixture(scope="package")
def report(tmp_path_factory):
    """By kind. Its path has a space, and must be quoted. The last two are sized by risk."""

    @cache
    def of(kind):
        assert kind in ("edge", "inconclusive", "flat", "forward", "basket")
        folder, member = tmp_path_factory.mktemp(kind) / "my run", replay(informed_steps())
        if kind == "basket":
            result = judge(*basket())
        else:
            backtest = banded(
                {"inconclusive": half_informed(), "flat": 0.14}.get(kind, informed()),
                market_on(simulation().bars, max_lots=None if kind == "forward" else 0.1),
                members=[member, member],
                sampled_policy=member,
                features=simulation().drift[:, None],
            )
            result = judge(backtest)
        sizes = (0, 0, 0, 0) if kind == "flat" else (0.01, 0.03, 0.04, 0.05)
        summary = write_run(
            folder,
            result,
            bars=[folder.parent / f"{one.contract.symbol}_H1.csv" for one in result.markets],
            folds=folds(*sizes, effects=EFFECTS if kind == "basket" else {}),
        )
        if kind == "forward":
            add_forward_test(folder, FORWARD)
        return Report(folder, summary, result)

    return of

"""A real browser with the network off, and a report of each kind."""

import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import sync_playwright

from sacmt5.evidence.judge import Backtest
from sacmt5.evidence.summary import Summary
from sacmt5.market.policies import replay
from sacmt5.report.write import add_forward_test
from tests.evidence.backtests import informed_steps, simulation
from tests.report.pages import DESKTOP, FORWARD, banded, folds, half_informed, informed, write_run


class Report(NamedTuple):
    folder: Path
    summary: Summary
    backtest: Backtest


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a folder's report, and fails the test on any request or console message."""
    contexts, faults = [], []

    def open_report(folder, screen=DESKTOP, **options):
        # Far from UTC, so that a date which passes through the reader's zone shows.
        context = browser.new_context(
            offline=True, timezone_id="Pacific/Honolulu", **screen | options
        )
        contexts.append(context)
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url.startswith("file:") or faults.append(asked.url))
        page.goto((folder / "report.html").as_uri())
        page.evaluate("async () => void (typeof barsReady === 'object' && await barsReady)")
        in_view = page.locator(".chart:not(details .chart)")
        assert in_view.count() == in_view.locator(".cartesianlayer").count()
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["viewport"]["width"]
        assert not {"nan", "NaN", "inf", "undefined"} & set(page.inner_text("main").split())
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="package")
def report(tmp_path_factory):
    """By kind: edge, inconclusive, flat or forward. Its path has a space, and must be quoted."""

    @cache
    def of(kind):
        folder, member = tmp_path_factory.mktemp(kind) / "my run", replay(informed_steps())
        backtest = banded(
            {"inconclusive": half_informed(), "flat": 0.14}.get(kind, informed()),
            members=[member, member],
            sampled_policy=member,
            features=simulation().drift[:, None],
        )
        sizes = (0, 0, 0, 0) if kind == "flat" else (0.01, 0.03, 0.04, 0.05)
        summary = write_run(
            folder, backtest, bars=folder.parent / "EURUSD_H1.csv", folds=folds(*sizes)
        )
        if kind == "forward":
            add_forward_test(folder, FORWARD)
        return Report(folder, summary, backtest)

    return of

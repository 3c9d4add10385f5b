"""Reading any month or day, and zooming."""

import numpy as np
import pandas as pd
import pytest

from tests.evidence.backtests import FREE, backtest_of, bars_through, market_on
from tests.report.pages import DESKTOP, PHONE, drawn, on_each_screen, rows_of, write_run

CHARTS = ("Profit", "Drawdown", "Price")


def days_shown(page):
    """The first and the number of them, which all the charts must share."""
    ranges = page.locator(".zooms").evaluate_all("all => all.map(one => one.layout.xaxis.range)")
    [(first, end)] = set(map(tuple, ranges))
    return first, (pd.Timestamp(end) - pd.Timestamp(first)).days


def plot_area(page):
    area = page.locator(".zooms .nsewdrag").first
    area.evaluate("area => area.scrollIntoView({block: 'center'})")
    box = area.bounding_box()
    return lambda share: {"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}


@pytest.mark.parametrize("kind", ["inconclusive", "forward"])
@on_each_screen
def test_a_month_lists_its_days_and_a_day_its_orders(visit, report, screen, kind):
    books = report(kind).result.books
    page = visit(report(kind).folder, screen)
    page.click("[title='Mar 2017']")
    month = books.loc["2017-03"].groupby(lambda time: time.date())
    assert days_shown(page) == ("2017-03-01", 31)
    assert [(row[0][4:], int(row[1]), float(row[4])) for row in rows_of(page)] == [
        (str(date), day["orders"].sum(), pytest.approx(day["net"].sum(), abs=0.0051))
        for date, day in month
    ]

    page.get_by_role("button", name="Tue 2017-03-14").click()
    day = books.loc["2017-03-14"]
    assert days_shown(page) == ("2017-03-14", 1)
    assert [row[3] for row in rows_of(page)] == [
        f"{'Long' if steps > 0 else 'Short'} {abs(steps) / 100:.2f}" if steps else "Flat"
        for steps in day["steps"]
    ]
    assert sum(bool(row[2]) for row in rows_of(page)) == day["orders"].sum() > 0
    assert drawn(page, "Profit")[0]["This policy"]["y"][-1] == pytest.approx(
        day["net"].sum() / 100, abs=1e-4
    )
    held = drawn(page, "Position")[0]
    assert np.add(held["Long"]["y"], held["Short"]["y"])[:-1] == pytest.approx(day["steps"] / 100)

    page.click("[name=worstDate] button")
    assert days_shown(page) == (f"{books['day_loss'].idxmax():%Y-%m-%d}", 1)
    assert 0 <= page.locator("#reader").bounding_box()["y"] < 200


def test_a_day_that_averages_flat_shows_both_sides_and_its_stop(visit, tmp_path):
    bars = bars_through([1.1] * 30 + [1.11] * 100, "2024-01-02T00")
    market = market_on(bars, FREE, stop_loss_percent=0.5)
    targets = np.zeros(len(bars))
    targets[27:30] = 10, -5, -5
    write_run(tmp_path, backtest_of(targets, market, learn=range(0), test=range(20, 49)))
    page = visit(tmp_path)
    page.fill(".ranges input", "2024-01-03")
    assert "-27.50 USD after costs, with 3 orders. At most long 0.10 and short 0.05" in " ".join(
        page.inner_text("#reader").split()
    )
    assert rows_of(page)[3:6] == [
        ["03:00", "1.10000", "Buy 0.10", "Long 0.10", "0.00"],
        ["04:00", "1.10000", "Sell 0.15", "Short 0.05", "0.00"],
        ["05:00", "1.10000", "Buy 0.05 at 1.10550 (stop)", "Short 0.05", "-27.50"],
    ]


@on_each_screen
def test_the_buttons_move_all_the_charts_and_each_rescales(visit, report, screen):
    page = visit(report("edge").folder, screen)
    whole, heights = days_shown(page), [np.ptp(drawn(page, title)[2]) for title in CHARTS]
    page.click(".ranges [value='7']")
    assert days_shown(page) == ("2017-12-23", 7)
    page.get_by_label("Earlier").click()
    assert days_shown(page) == ("2017-12-16", 7)
    assert all(
        np.ptp(drawn(page, title)[2]) < 0.8 * was
        for title, was in zip(CHARTS, heights, strict=True)
    )
    page.fill(".ranges input", "2017-03-10")
    page.get_by_label("Later").click()
    assert days_shown(page) == ("2017-03-13", 1)  # Over the weekend.
    page.get_by_text("Its month").click()
    page.get_by_label("Earlier").click()
    assert days_shown(page) == ("2017-02-01", 28)
    page.click(".ranges [value=test]")
    assert days_shown(page) == whole


def test_the_mouse_and_the_keyboard_zoom(visit, report):
    page = visit(report("edge").folder, DESKTOP)
    whole, at = days_shown(page), plot_area(page)
    page.mouse.move(**at(0.25))
    page.mouse.down()
    page.mouse.move(**at(0.5), steps=3)
    page.mouse.up()
    page.wait_for_function("timeline.shown[0] > timeline.test[0]")
    first, count = days_shown(page)
    assert count == pytest.approx(whole[1] / 4, abs=3)

    page.locator(".zooms").nth(2).focus()
    page.keyboard.press("ArrowRight")
    assert days_shown(page) == (f"{pd.Timestamp(first) + pd.Timedelta(days=count):%Y-%m-%d}", count)
    page.keyboard.press("+")
    assert days_shown(page)[1] == count // 2
    page.keyboard.press("0")
    assert days_shown(page) == whole
    page.keyboard.press("+")
    page.mouse.dblclick(**plot_area(page)(0.5))
    page.wait_for_function("String(timeline.shown) === String(timeline.test)")


def test_fingers_pinch_and_drag_and_still_scroll_the_page(visit, report):
    page = visit(report("edge").folder, PHONE)
    whole, at, screen = days_shown(page), plot_area(page), page.context.new_cdp_session(page)

    def touch(start, end):
        for n, share in enumerate(np.linspace(0, 1, 5)):
            points = [
                {axis: a[axis] + share * (b[axis] - a[axis]) for axis in "xy"} | {"id": finger}
                for finger, (a, b) in enumerate(zip(start, end, strict=True))
            ]
            event = {"type": "touchMove" if n else "touchStart", "touchPoints": points}
            screen.send("Input.dispatchTouchEvent", event)
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    touch([at(0.4), at(0.6)], [at(0.1), at(0.9)])
    first, count = days_shown(page)
    assert count == pytest.approx(whole[1] / 4, abs=3)
    page.touchscreen.tap(**at(0.5))
    page.wait_for_selector(".hoverlayer .legend")
    assert days_shown(page) == (first, count)
    touch([at(0.8)], [at(0.3)])
    moved = pd.Timestamp(days_shown(page)[0]) - pd.Timestamp(first)
    assert moved.days == pytest.approx(count / 2, abs=3)
    top, shown = page.evaluate("scrollY"), days_shown(page)
    touch([at(0.5)], [at(0.5) | {"y": at(0.5)["y"] - 200}])
    page.wait_for_function(f"scrollY > {top + 100}")
    assert days_shown(page) == shown

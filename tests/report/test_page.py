"""The report as a whole, in a real browser."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from sacmt5.cli.verdict import print_verdict
from sacmt5.errors import UserError
from sacmt5.evidence.learning import Learning, PolicyTable
from sacmt5.report.labels import BASELINES
from sacmt5.report.write import add_forward_test
from sacmt5.steps.run_folder import open_run
from tests.evidence.backtests import CONTRACT, backtest_of, market_on, simulation
from tests.report.pages import FORWARD, PHONE, banded, drawn, informed, on_each_screen, write_run

MARKUP = "</script><img src=x onerror=alert(1)><b>[red]{{7*7}}&amp;"
PARTS = (
    *("Ridge regression", "12-month momentum", "sampled actions", "Drawdown", "Monthly returns"),
    *("by hour", "by weekday", "Volatility, yearly", "Peak leverage"),
    *("each cost", "break-even spread", "One bar late", "Direction only", "Commission"),
)
FOR_ENGINEERS = ("Member 1", "It is not profit", "Which inputs matter", "1447", "Deflated Sharpe")
LEAST_CONTRAST = """elements => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
    .reduce((sum, part, i) => sum + [0.2126, 0.7152, 0.0722][i] * (part / 255) ** 2.2, 0.05);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour.startsWith("rgba") ? behind(element.parentElement) : colour;
  };
  return Math.min(...elements.map((element) => {
    const style = getComputedStyle(element);
    const ink = { path: style.stroke, text: style.fill }[element.tagName] ?? style.color;
    const [a, b] = [light(ink), light(behind(element))];
    return Math.max(a / b, b / a);
  }));
}"""


@on_each_screen
def test_every_part_is_there_and_the_engineers_are_folded_away(visit, report, screen):
    page = visit(report("edge").folder, screen)
    text = page.inner_text("main")
    assert [part for part in PARTS if part not in text] == []
    assert [part for part in FOR_ENGINEERS if part in text] == []
    for summary in page.locator("#engineering summary").all():
        summary.click()
    page.wait_for_selector("#learning figure:last-of-type .cartesianlayer")
    assert [part for part in FOR_ENGINEERS if part not in page.inner_text("main")] == []


@pytest.mark.parametrize("kind", ["edge", "inconclusive", "flat", "forward", "basket"])
@on_each_screen
def test_it_reads_well_by_day_and_by_night(visit, report, kind, screen):
    page = visit(report(kind).folder, screen)
    links = page.locator("nav a").evaluate_all("links => links.map(link => link.hash)")
    assert 3 < len(links) <= 11
    assert [link for link in links if page.locator(link).count() != 1] == []
    overflows = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"
    for days in (31, 1):
        page.click(f".ranges [value='{days}']")
        assert page.locator(".scroll").evaluate_all(overflows) == 0

    page.click(".ranges [value=test]")
    for scheme, paper in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(18, 22, 29)")):
        page.emulate_media(color_scheme=scheme)
        page.wait_for_selector(f".main-svg[style*='{paper}']")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == paper
        words = page.locator("main :is(h1, h2, p, th, td, a, b, dd, code, .xtick text)")
        assert words.evaluate_all(LEAST_CONTRAST) > 4.5
        assert page.locator(".scatterlayer .js-line").evaluate_all(LEAST_CONTRAST) > 3
    assert_every_line_is_named_and_looks_its_own(page, report(kind).summary)


def assert_every_line_is_named_and_looks_its_own(page, summary):
    lines = drawn(page, "Profit")[0]
    assert {BASELINES[name] for name in summary.baselines} - set(lines) == {"Flat"}
    assert lines["This policy"]["y"][-1] == pytest.approx(100 * summary.test.net_return, rel=1e-5)
    assert lines["This policy"]["x"][-1].startswith(f"{summary.tested.last:%Y-%m-%d}")
    assert "not evidence" not in page.inner_text("#account")
    page.click(".ranges [value=all]")
    assert "This policy, while learning" in drawn(page, "Profit")[0]
    assert "not evidence" in page.inner_text("#account")
    for chart in page.locator(".chart:not(details .chart)").all():
        lines = chart.evaluate(
            "chart => chart.data.filter(t => t.mode === 'lines' && t.x.length)"
            ".map(({name, line}) => ({name, line}))"
        )
        looks = {(line["line"]["color"], line["line"].get("dash")) for line in lines}
        legend = chart.locator(".legendtext").all_text_contents()
        assert {line["name"] for line in lines} <= set(legend)
        assert len(looks) == len(lines)


@pytest.mark.parametrize(
    ("targets", "test", "said"),
    [
        (0, range(9000, 12_000), "It never opened a position"),
        (np.arange(len(simulation().bars)) == 9010, range(9000, 12_000), "hardly trades"),
        (10, range(9010, 9011), "1 trading day"),
    ],
    ids=["flat", "one trade", "one bar"],
)
def test_a_policy_that_does_next_to_nothing_gets_a_whole_page(visit, tmp_path, targets, test, said):
    write_run(tmp_path, backtest_of(1 * targets, learn=range(0), test=test), learning=None)
    text = visit(tmp_path, PHONE).inner_text("main")
    assert said in text
    assert "Do not trade it" in text


def test_the_users_text_stays_text(visit, tmp_path, capsys):
    contract = CONTRACT.model_copy(update={"symbol": MARKUP, "account_currency": MARKUP})
    learning = Learning(
        updates=[1],
        curves={MARKUP: [1]},
        input_importance={MARKUP: 1},
        tables=[PolicyTable(title=MARKUP, columns=[MARKUP], rows=[MARKUP], numbers=[[0]])],
    )
    market = market_on(simulation().bars[:3000], contract=contract)
    summary = write_run(
        tmp_path, backtest_of(10, market), learning, [Path(MARKUP)], notes=(MARKUP,)
    )
    add_forward_test(tmp_path, FORWARD.model_copy(update={"title": MARKUP, "notes": [MARKUP]}))
    page = visit(tmp_path)
    page.click("#learning summary")
    page.wait_for_selector("#learning .ytick")
    assert MARKUP in page.inner_text("#reader")
    assert page.locator("img").count() == 0
    assert page.title().startswith(MARKUP)
    assert MARKUP in page.locator(".ytitle").all_text_contents()
    assert MARKUP in page.locator(".ytick").all_text_contents()
    print_verdict(summary)
    assert f"{MARKUP} H1, tested" in capsys.readouterr().out


def test_a_forward_test_joins_the_report_and_replaces_its_namesake(visit, report, tmp_path):
    shutil.copytree(report("edge").folder, tmp_path, dirs_exist_ok=True)
    add_forward_test(tmp_path, FORWARD.model_copy(update={"notes": ["Out of date."]}))
    add_forward_test(tmp_path, FORWARD)
    page = visit(tmp_path)
    assert page.locator(".forward td").all_inner_texts() == [
        "12.50",
        "13.25",
        "1,200",
        "\N{EN DASH}",
    ]
    assert page.locator(".forward .chart").count() == 1
    assert "Out of date." not in page.inner_text("main")
    assert "Monthly returns" in page.inner_text("main")


def test_damaged_chart_data_is_named_and_the_advice_works(report, tmp_path):
    shutil.copytree(report("edge").folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "report.json").write_text("{", "utf-8")
    with pytest.raises(UserError, match=r"report\.json is damaged"):
        add_forward_test(tmp_path, FORWARD)
    assert (tmp_path / "report.html").read_bytes() == (
        report("edge").folder / "report.html"
    ).read_bytes()
    (tmp_path / "report.json").unlink()
    assert "real ticks" in add_forward_test(tmp_path, FORWARD).read_text("utf-8")


@on_each_screen
def test_a_run_of_format_1_takes_a_forward_test_and_keeps_its_charts(visit, tmp_path, screen):
    for name in ("summary.json", "report.json"):
        shutil.copy(Path(__file__).parents[1] / "format1/run" / name, tmp_path)
    for _ in range(2):
        add_forward_test(tmp_path, FORWARD)
    page, summary = visit(tmp_path, screen), open_run(tmp_path).summary
    assert page.locator(".forward .chart").count() == 1
    assert f"{summary.risk.worst_day_money:.2f} USD" in page.inner_text("#risk")
    assert page.locator("#risk input").count() == 0  # It holds nothing to resize from.
    page.click(".ranges [value=all]")
    assert "While learning" in page.locator("#account .legendtext").all_text_contents()
    page.click("[title='Oct 2015']")
    assert drawn(page, "Profit")[0]["This policy"]["y"][-1] == pytest.approx(1.1567, abs=1e-4)


def test_twenty_years_fit_in_eight_megabytes(tmp_path):
    market = market_on(simulation(20).bars, max_lots=None, deposit=1_000_000)
    first = len(market.bars) // 5
    split = {"learn": range(240, first), "test": range(first, len(market.bars))}
    write_run(
        tmp_path, banded(informed(20), market, features=simulation(20).drift[:, None], **split)
    )
    assert (tmp_path / "report.html").stat().st_size < 8_000_000
    assert "The whole test is traded again" in (tmp_path / "report.html").read_text("utf-8")


def test_the_terminal_shows_the_verdict_beside_buy_and_hold(report, capsys):
    summary = report("edge").summary.model_copy(update={"simulated": True})
    print_verdict(summary)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0].startswith("Verdict on a simulated market: edge.")
    for label, one in (
        ("This policy", summary.test),
        ("Buy and hold", summary.baselines["buy_and_hold"]),
    ):
        assert (
            f"{label} {one.sharpe:.2f} {one.net_return:+.2%} {one.max_drawdown:.2%} {one.trades:,}"
            in lines
        )


def test_the_terminal_shows_the_costs_the_guessed_terms_and_the_notes(report, capsys):
    contract = CONTRACT.model_copy(update={"assumed": ("units_per_lot",)})
    summary = report("edge").summary.with_terms(contract=contract)
    print_verdict(summary.model_copy(update={"notes": ("Two repairs.",)}))
    costs, assumed, note = capsys.readouterr().out.splitlines()[-3:]
    assert "swap -0.8% a year on either side" in costs
    assert assumed.endswith(": units_per_lot = 100000.")
    assert note == "Note: Two repairs."

"""The checks that an `edge` must pass, besides luck. Each failure has a name and a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sacmt5.evidence.evaluation import Metrics, Performance, Risk, Significance
from sacmt5.evidence.fading import fade
from sacmt5.evidence.metrics import Z, sharpe
from sacmt5.history.cleaning import SMOOTHED, is_smoothed
from sacmt5.market.costs import BASIS_POINT, retail_costs
from sacmt5.market.market import Market
from sacmt5.market.notes import GIVE_THE_SPREAD
from sacmt5.market.portfolio import Portfolio, days_a_year
from sacmt5.market.spreads import CREDIBLE_SHARE, commission_points

Objections = dict[str, str]

FEWEST_TRADES, FEWEST_DAYS = 30, 60
ONE_SIDED_SHARE = 0.75
INCREDIBLE_SHARPE = 8.0
PLAIN_Z = 3.0
KEPT_LATE, KEPT_WITHOUT_ROLLOVER, KEPT_WITHOUT_FEW = 1 / 4, 2 / 3, 1 / 2
"""The shares of the profit that must be left."""
DOUBTED_PROFIT = 1 / 3
"""The share of it that may come from symbols whose spreads or prices are in doubt."""

UNFAIR = frozenset({"learned_bars", "guard_off", "clock", "short_test", "smoothed", "coarse"})
"""With any of these, the test can't rule an edge out either."""
SETTLED_BY_TICKS = frozenset({"assumed_spread", "late_fill"})


@dataclass(frozen=True, kw_only=True, eq=False)
class Case:
    """All that the verdict weighs."""

    markets: Portfolio
    bars: Sequence[range]
    test: Performance
    own_tests: Sequence[Performance]
    """Each symbol's."""
    shown: Significance
    stress: dict[str, Metrics]
    own_stress: Sequence[dict[str, Metrics]]
    risk: Risk
    seen_bars: int
    daily: "pd.Series[float]"
    """Profit after costs, by date."""
    coarse_advice: str | None
    """Set where the lot step has made another strategy of the policy."""

    @property
    def symbols(self) -> list[tuple[Market, range, Performance]]:
        return list(zip(self.markets, self.bars, self.own_tests, strict=True))

    def about(self, market: Market, sentence: str) -> str:
        return f"{market.contract.symbol}: {sentence}" if len(self.markets) > 1 else sentence

    @property
    def seldom_in_market(self) -> bool:
        """A bootstrap can only shuffle the days that it has. From a handful it shows nothing."""
        return self.test.days_in_market < min(FEWEST_DAYS, self.test.days / 2)


def objections(case: Case) -> Objections:
    """What only bears on a profit is not held against a loss."""
    found = _to_the_test(case) | _to_the_policy(case) if case.test.trades else {}
    if case.test.net_return > 0:
        found |= _to_the_costs(case)
    if case.shown.deflated_low > 0:
        found |= _to_each_file(case) | _to_the_size(case)
        found |= _to_the_prices(case.markets, case.test, case.shown.low, case.stress)
    if case.coarse_advice:
        found["coarse"] = (
            f"Rounded to whole lot steps, this is another strategy. {case.coarse_advice}"
        )
    return found | _to_the_present(case)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _to_the_test(case: Case) -> Objections:
    found = {}
    days = case.test.days
    if case.seen_bars:
        found["learned_bars"] = (
            f"The models learned from {case.seen_bars:,} of these bars, so this is not a test on "
            "unseen bars. Use only bars from after the learning period."
        )
    if not case.markets[0].rules.rollover_guard:
        found["guard_off"] = (
            "The rollover guard was off, so the result may come from the dip of the bid at "
            "rollover, which nobody can trade."
        )
    if days < FEWEST_DAYS:
        found["short_test"] = (
            f"The test has {count(days, 'trading day')}, and a verdict needs {FEWEST_DAYS}."
        )
    for market, bars, test in case.symbols:
        if test.trades and market.clock.contradicted:
            found["clock"] = case.about(
                market,
                f"The bars don't fit the clock {market.clock.name}, so the rollover guard may have "
                "missed the dip of the bid, which nobody can trade. Leave the clock out of the "
                "command and --config.",
            )
        if test.trades and is_smoothed(market.bars[bars.start : bars.stop]):
            found["smoothed"] = case.about(market, SMOOTHED)
    return found


def _to_the_policy(case: Case) -> Objections:
    found = {}
    test, shown = case.test, case.shown
    side, share = max(
        ("long", test.long_share), ("short", 1 - test.long_share), key=lambda pair: pair[1]
    )
    mostly_in = test.time_long + test.time_short > 0.5
    if case.seldom_in_market:
        found["activity"] = (
            f"The policy hardly trades: it had a position on {test.days_in_market:,} of "
            f"{count(test.days, 'day')}."
        )
    elif test.trades < FEWEST_TRADES:
        found["activity"] = (
            f"The policy hardly trades: it sent {count(test.trades, 'order')}, and an edge needs "
            f"{FEWEST_TRADES}."
        )
    if shown.timing_low <= 0 and share >= ONE_SIDED_SHARE and mostly_in:
        found["timing"] = (
            f"The policy is {'buy' if side == 'long' else 'sell'}-and-hold in disguise: "
            f"{share:.0%} of its exposure was {side}, and its timing added nothing that can be "
            "told from luck."
        )
    elif shown.timing_low <= 0 < shown.deflated_low:
        found["timing"] = (
            f"Without swap received, and without what its average {side} position made from the "
            "market's drift, the profit can't be told from luck."
        )
    return found


def _to_the_costs(case: Case) -> Objections:
    found = {}
    if (dearer := case.stress["costs_x1.5"]).net_return <= 0:
        found["costs"] = (
            f"The profit is gone at 1.5 times the costs, with no credit for swap: "
            f"{dearer.net_return:+.2%}."
        )
    doubts = [
        (market, test, _to_the_spread(market, bars, test)) for market, bars, test in case.symbols
    ]
    return found | _where_they_weigh(case, doubts)


def _to_the_spread(market: Market, bars: range, test: Performance) -> Objections:
    points_a_bp = (
        BASIS_POINT * np.median(market.bars.open[bars.start : bars.stop]) / market.contract.point
    )
    mean_points, even_points = test.mean_spread_points or 0, test.break_even_spread_points or 0
    advice = (
        f"It breaks even at a spread of {even_points:,.1f} points ({even_points / points_a_bp:.1f} "
        f"bp). {GIVE_THE_SPREAD}"
    )
    paid_points = mean_points + commission_points(market.costs, market.contract)
    least_points = retail_costs(market.contract).least_spread_bp * points_a_bp
    if not mean_points or paid_points < CREDIBLE_SHARE * least_points:
        return {
            "no_spread": f"The spread charged, {mean_points:.2g} points, is less than any "
            f"broker's. {advice}"
        }
    if test.assumed_spread_share > 0.5:
        return {
            "assumed_spread": f"The spread is only assumed, since the bars don't show it. {advice}"
        }
    return {}


def _to_each_file(case: Case) -> Objections:
    """A basket must not dilute one file's flaw until it passes."""
    doubts = []
    for (market, _, test), stress in zip(case.symbols, case.own_stress, strict=True):
        error = 1 / np.sqrt(test.years)
        if len(case.markets) > 1 and test.sharpe > PLAIN_Z * error:
            own = _to_the_prices([market], test, test.sharpe - Z * error, stress)
            doubts.append((market, test, own))
    return _where_they_weigh(case, doubts)


def _where_they_weigh(
    case: Case, doubts: list[tuple[Market, Performance, Objections]]
) -> Objections:
    """The symbols' own objections, if those symbols made much of the profit."""
    found, doubted_money = Objections(), 0.0
    for market, test, own in sorted(doubts, key=lambda doubt: doubt[1].net_money):
        if own and test.net_money > 0:
            found |= {name: case.about(market, sentence) for name, sentence in own.items()}
            doubted_money += test.net_money
    return found if doubted_money > DOUBTED_PROFIT * case.test.net_money else {}


def _to_the_prices(
    markets: Portfolio, test: Performance, low_sharpe: float, stress: dict[str, Metrics]
) -> Objections:
    """A flaw in a file lives in single prices. A true edge is spread over many."""
    found = {}

    def kept(name: str) -> float:
        return stress[name].net_return / test.net_return

    def leaves(name: str) -> str:
        return f"{stress[name].net_return:+.2%} is left of {test.net_return:+.2%}"

    if low_sharpe > INCREDIBLE_SHARPE:
        found["incredible"] = (
            f"No real market gives a Sharpe ratio of {test.sharpe:.0f}. Something in the file "
            "gives later prices away. Export the bars again from a terminal."
        )
    late = "finer_bar_late" if "finer_bar_late" in stress else "one_bar_late"
    paid_the_ask = all(
        market.bars.has_asks and (market.spread_points >= market.bars.spread_points).all()
        for market in markets
    )
    if kept(late) < KEPT_LATE and not paid_the_ask:
        found["late_fill"] = (
            f"The profit needs each bar's very first price: filled one bar later, {leaves(late)}. "
            "That is how noise in recorded prices looks, and these bars can't tell it from a fast "
            "edge. Finer bars, a file with ask prices, or `sacmt5 forward-test` on real ticks can."
        )
    if kept("without_gaps") < KEPT_WITHOUT_FEW:
        found["gaps"] = (
            "The profit lies in the gaps between a close and the next open: without them, "
            f"{leaves('without_gaps')}. Where those are rolls or dividends, the broker takes them "
            "back in cash. Use prices that are adjusted for them."
        )
    if kept("without_extremes") < KEPT_WITHOUT_FEW:
        found["few_bars"] = (
            "The profit rests on a few bars, as it does on bad ticks: without the best and the "
            f"worst of each 200, {leaves('without_extremes')}. Check them on another broker's bars."
        )
    if kept("without_rollover") < KEPT_WITHOUT_ROLLOVER:
        found["rollover"] = (
            f"The profit comes from the hours of the rollover: without them, "
            f"{leaves('without_rollover')}. The price steps there by each night's interest, and "
            "the swap of that night, which no file holds, takes it back."
        )
    return found


def _to_the_present(case: Case) -> Objections:
    """An edge that has died is not an edge. One that was plain is named, whatever came of it."""
    faded = fade(daily := np.asarray(case.daily, np.float64))
    if not faded or (case.shown.deflated_low <= 0 and faded.z_before < PLAIN_Z):
        return {}
    before, after = (
        sharpe(part, days_a_year(case.markets, case.daily.index))
        for part in np.split(daily, [faded.day])
    )
    return {
        "faded": f"The edge faded in about {case.daily.index[faded.day]:%B %Y}: the Sharpe ratio "
        f"was {before:z.2f} until then, and has been {after:z.2f} since."
    }


def _to_the_size(case: Case) -> Objections:
    found = {}
    if end := case.risk.drawdown_halt or case.risk.wiped_out:
        option = "--max-lots" if case.markets[0].rules.max_lots else "--risk"
        found["size"] = (
            f"At this size the account would not have traded past {end:%Y-%m-%d}, so it would not "
            f"have made this profit. Lower {option}."
        )
    return found

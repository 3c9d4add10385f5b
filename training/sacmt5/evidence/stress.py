"""The test again, at higher costs and without the prices that a flawed file gets wrong."""

import numpy as np
import pandas as pd

from sacmt5.evidence.books import carried_steps, opening_orders, touches_rollover, with_costs
from sacmt5.market.market import Market
from sacmt5.market.policies import direction_only, one_bar_late, without_guards
from sacmt5.market.simulator import Policy, simulate

EXTREME_SHARE = 0.005
"""Of the bars, at each end. Cutting the worst as well as the best leaves a true edge unbiased."""


def stress_books(
    books: pd.DataFrame, market: Market, bars: range, policy: Policy
) -> dict[str, pd.DataFrame]:
    prices, net = market.bars[bars.start : bars.stop], books["net"]
    money_per_price_per_step = (
        market.contract.lot_step * market.money_per_price_per_lot[bars.start : bars.stop]
    )
    gaps = np.append(prices.open[1:] - prices.close[:-1], 0)
    gap_money = carried_steps(books) * gaps * money_per_price_per_step
    is_ordinary = net.between(*net.quantile([EXTREME_SHARE, 1 - EXTREME_SHARE]))
    stressed = {
        "costs_x1.5": with_costs(books, 1.5),
        "costs_x2": with_costs(books, 2),
        "one_bar_late": books,
        "without_gaps": books.assign(net=net - gap_money),
        "without_extremes": books.assign(net=net * is_ordinary),
        "without_rollover": books.assign(
            net=net * ~touches_rollover(market)[bars.start : bars.stop]
        ),
        "direction_only": books,
    }
    if (late_open := market.late_open) is not None:
        slip_money = opening_orders(books) * (late_open[bars.start : bars.stop] - prices.open)
        stressed["finer_bar_late"] = books.assign(net=net - slip_money * money_per_price_per_step)
    if books["target_steps"].any():
        late = one_bar_late(books["target_steps"].to_numpy(), bars.start)
        wizard = direction_only(policy, market)
        stressed["one_bar_late"] = simulate(market, late, bars)
        stressed["direction_only"] = simulate(without_guards(market), wizard, bars)
    return stressed

"""The stand-in tester's trading: the installed EA's source, run against the platform's double."""

import pickle
from pathlib import Path

import pandas as pd

from sacmt5.history.timeframes import TIMEFRAMES
from tests.mql5.tester import Traded, build, run_expert


def trade(state, binary, keys, inputs):
    """The deals, as the report lists them, or None if the broker lacks the chart's symbol.

    The EA writes its own journal.
    """
    rates, terms = pickle.loads(Path(state["market"]).read_bytes())
    offered = [(rates, terms.pop("contract"), terms.pop("costs", None)), *terms.pop("basket", ())]
    traded = {one.symbol: Traded(_frame(own), one, costs) for own, one, costs in offered}
    if (chart := traded.pop(keys["Symbol"], None)) is None:
        return None
    assert keys["Currency"] == chart.contract.account_currency
    converters = terms.pop("converters", {})

    def convert(terminal):
        for symbol, path in converters.items():
            terminal.broker.instruments[symbol].converters = path

    tree = Path(state["data"], "MQL5")
    result = run_expert(
        build(tree, binary.with_suffix(".mq5").relative_to(tree)),
        chart.bars,
        contract=chart.contract,
        costs=chart.costs,
        basket=list(traded.values()),
        prepare=convert,
        common_files=Path(state["common_files"]),
        inputs={name: _typed(text) for name, text in inputs.items()},
        start=pd.Timestamp(keys["FromDate"]),
        end=pd.Timestamp(keys["ToDate"]),
        deposit=float(keys["Deposit"]),
        timeframe=TIMEFRAMES[keys["Period"]].hourly_or_finer.name,
        **terms,
    )
    assert result.started, result.log
    return [
        (
            f"{deal.time:%Y.%m.%d %H:%M:%S}",
            ("buy", "sell")[deal.type],
            ("in", "out", "in/out")[deal.entry],
            *(deal.volume, deal.price, deal.commission, deal.swap, deal.profit, deal.symbol),
        )
        for deal in result.deals.itertuples()
    ]


def _frame(rates):
    bars = pd.DataFrame(rates).rename(columns={"spread": "spread_points"})
    return bars.assign(time=pd.to_datetime(bars["time"], unit="s"))


def _typed(text):
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return {"true": True, "false": False}.get(text, text)

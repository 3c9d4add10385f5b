"""Small hand-built models and runs, so that the EA's tests need no training."""

from datetime import datetime
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from sacmt5.export.expert import Deployment, TradedSymbol, write_tree
from sacmt5.export.runtime import Model, Models
from sacmt5.history.clock import STANDARD
from sacmt5.history.contract import Contract
from sacmt5.history.timeframes import H1, TIMEFRAMES
from sacmt5.inputs.spec import BAR_FIELDS, CLOSE, HOUR, NOISE_SLOTS, OPEN, InputSpec
from sacmt5.market.costs import Costs
from sacmt5.market.dips import ROLLOVER_HOURS
from sacmt5.market.market import open_market
from sacmt5.market.rules import Rules
from sacmt5.market.simulated import simulate_bars
from sacmt5.market.sizing import WHOLE_RISK
from sacmt5.steps.run_folder import POSITIONS, SUMMARY, TREE, open_run

EURUSD = Contract(symbol="EURUSD", point=1e-5, units_per_lot=100_000)
COSTS = Costs(
    slippage_points_per_lot=0,
    commission_per_lot_per_side=3.5,
    swap_long_points_per_night=-7,
    swap_short_points_per_night=2,
)
LOG_DEVIATION = -1.0
SPEC = InputSpec.of(H1)
WINDOW_BARS = SPEC.window_bars
FIXED = Rules(max_lots=0.1)


def _model(inputs, outputs, lines, constants):
    """Each line is `output Operator input ...`, from x to y."""
    nodes = [helper.make_node(op, args, [out]) for out, op, *args in map(str.split, lines)]
    x, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, size])
        for name, size in (("x", inputs), ("y", outputs))
    )
    tensors = [
        numpy_helper.from_array(np.asarray(value, np.float32), name)
        for name, value in constants.items()
        if any(name in node.input for node in nodes)
    ]
    graph = helper.make_graph(nodes, "scripted", [x], [y], tensors)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    return Model(model.SerializeToString())


def scripted_models(seed=0, spec=SPEC, *, is_rule=False, any_price=False):
    """An actor that trades often, and whose answer depends on every number in the row.

    Like a trained one, it rounds to whole steps and keeps its position at the rollover. As a
    rule, it gives the target alone and has no critics. With `any_price` it reads prices as
    shares of the last close, so that it suits a whole basket.
    """
    rng, places, windows = np.random.default_rng(seed), spec.places, []
    for feed in spec.feeds:
        price_weight = 2 if feed.timeframe == "D1" else 12
        window = rng.normal(0, 1, (feed.bars, BAR_FIELDS)) * [*[price_weight] * 4, 0.004, 0.01]
        windows.append(window - window.mean(axis=0))
    if spec.is_daily:
        windows[0][:] = 0  # As in a trained one, so that bars without hours give the same answer.
    windows[1 if spec.is_daily else 0][-1, [OPEN, CLOSE]] += np.array([-1500, 1500]) / np.sqrt(
        spec.timeframe.hours
    )
    for feed, window in zip(spec.feeds[2:], windows[2:], strict=True):
        window[-1, [OPEN, CLOSE]] += np.array([700, -700]) / np.sqrt(
            TIMEFRAMES[feed.timeframe].hours
        )
    now = [0.02, -0.1, 0.004, -0.006, 1e-6, 0.03, 20][: spec.now_fields]
    weights = np.r_[*(window.ravel() for window in windows), now, np.zeros(2 + NOISE_SLOTS)]

    def pick(index, weight=1):
        return weight * np.eye(spec.row_size, 1, -index)

    hour, last_hour = places.now.start, places.feeds[0].stop - BAR_FIELDS + HOUR
    place = np.arange(spec.row_size)
    is_price = (place < places.now.start) & (place % BAR_FIELDS < HOUR)
    relative = (
        *("priced MatMul x of_prices", "close MatMul x pick_close", "moved Div priced close"),
        *("rest MatMul x of_rest", "lean Add moved rest"),
    )
    constants = {
        "weights": weights[:, None],
        "of_prices": (weights * is_price)[:, None],
        "of_rest": (weights * ~is_price)[:, None],
        "pick_close": pick(last_hour - HOUR + CLOSE),
        "pick_held": pick(places.held.start),
        "pick_allowed": pick(places.allowed.start),
        "pick_noise": pick(places.noise.start, np.exp(LOG_DEVIATION)),
        "pick_hour": pick(hour),
        "pick_gap": pick(hour) - pick(last_hour),
        "step": spec.timeframe.hours,
        "day": 24,
        "slack": np.inf if spec.is_daily else 0.01,
        "half": 0.5,
        "short": -1,
        "long": 1,
        "rollover_ends": 0 if spec.is_daily else len(ROLLOVER_HOURS),
        "first": [[1, 0, 0]],
        "second": [[0, 1, 0]],
        "third": [[0, 0, LOG_DEVIATION]],
    }
    actor = [
        *(f"{name} MatMul x pick_{name}" for name in ("held", "allowed", "noise", "hour", "gap")),
        *("share Div held allowed", "position Clip share short long", "habit Mul position half"),
        *(relative if any_price else ["lean MatMul x weights"]),
        *("mean Add lean habit", "drawn Add mean noise", "action Tanh drawn"),
        *("scaled Mul action allowed", "steps Round scaled", "wanted Div steps allowed"),
        *("missed Sub gap step", "wrapped Add missed day", "one Abs missed", "other Abs wrapped"),
        *("least Min one other", "broken Greater least slack", "early Less hour rollover_ends"),
        *("frozen Or early broken", "target Where frozen position wanted"),
        *("a Mul target first", "b Mul mean second", "y Sum a b third"),
    ]
    if is_rule:
        return Models(_model(spec.row_size, 1, [*actor[:-3], "y Identity target"], constants))
    critics = (
        _model(
            spec.row_size + 1,
            1,
            ["y MatMul x weights"],
            {"weights": np.r_[weights * scale, 1][:, None]},
        )
        for scale in (1, -0.5)
    )
    return Models(_model(spec.row_size, 3, actor, constants), *critics)


def traded_symbol(contract=EURUSD, inputs=SPEC, rules=FIXED, **changes):
    facts = {
        "sizes": () if rules.max_lots else WHOLE_RISK,
        "rate_path": (),
        "tested_steps": contract.whole_steps(rules.max_lots) if rules.max_lots else 10,
    }
    return TradedSymbol(contract=contract, inputs=inputs, **facts | changes)


def deployment(contract=EURUSD, inputs=SPEC, rules=FIXED, **changes):
    """Of one symbol, unless `symbols` is given."""
    facts = {
        "name": "EURUSD_0123abcd",
        "label": contract.symbol,
        "symbols": (traded_symbol(contract, inputs, rules),),
        "clock": STANDARD,
        "guarded_hours": ROLLOVER_HOURS,
        "later_guards": (),
        "rules": rules,
        "verdict": "no-edge",
        "simulated": False,
        "learned_until": datetime(2015, 1, 1),
        "tested_drawdown": 0.02,
    }
    return Deployment(**facts | changes)


def write_run(folder, run, models, costs=COSTS):
    """Enough of a run's folder to build its EAs and reconcile their journals. It has no test."""
    write_tree(folder / TREE, run, models)
    summary = open_run(Path(__file__).parents[1] / "format1" / "run").summary
    common = {"costs": costs, "clock": run.clock}
    facts = {name: getattr(run, name) for name in ("name", "label", "guarded_hours", "rules")}
    facts["symbols"] = [
        summary.symbols[0].model_copy(update=vars(it) | common) for it in run.symbols
    ]
    facts["models"] = {role: model.signature for role, model in models.by_role().items()}
    facts |= {"symbols": tuple(facts["symbols"]), "models_sha256": models.sha256()}
    summary = summary.model_copy(update=facts)
    (folder / SUMMARY).write_text(summary.model_dump_json(), "utf-8")
    (folder / POSITIONS).write_text("time,position,stopped\n", "utf-8")


def simulated_market(count=900, *, clock=STANDARD, seed=1, **rules):
    """Its spreads vary, and it has gaps in price and in time."""
    bars = simulate_bars(years=0.5, seed=seed).bars[:count]
    rng = np.random.default_rng(seed)
    gaps = np.cumsum(rng.normal(0, 0.003, count) * (rng.random(count) < 0.04)).round(5)
    for prices in (bars.open, bars.high, bars.low, bars.close):
        prices[:] = (prices + gaps).round(5)
    bars.spread_points[:] = rng.choice([0, 9, 14, 150], count, p=[0.5, 0.3, 0.15, 0.05])
    bars, rules = bars[rng.random(count) > 0.01], Rules(**{"max_lots": 0.1} | rules)
    return open_market(bars, clock=clock, contract=EURUSD, costs=COSTS, rules=rules)

"""All that an expression may use, and what to say about some things that it may not."""

import ast

LARGEST = 1e30
"""No value is further from zero. A float32 holds it, and a float64 holds its square."""

PRICES = ("open", "high", "low", "close")
CALENDAR = ("hour", "weekday", "day_of_month", "days_left_in_month")
"""Each in the row's order."""

FUNCTIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("lag", "sma", "ema", "std", "zscore"), ("x", "n")),
    **dict.fromkeys(("highest", "lowest", "rsi", "move"), ("x", "n")),
    "atr": ("n",),
    **dict.fromkeys(("abs", "sign", "log", "tanh"), ("x",)),
    **dict.fromkeys(("min", "max"), ("a", "b")),
    "clip": ("x", "low", "high"),
    "where": ("test", "a", "b"),
}

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
}

OTHER_SYNTAX: dict[type[ast.AST], str] = {
    ast.Subscript: "For an earlier bar, write lag(x, n).",
    ast.BitAnd: "Write `and` for &.",
    ast.BitOr: "Write `or` for |.",
    ast.Invert: "Write `not` for ~.",
    ast.BitXor: "A power is written x ** 2.",
    ast.In: "Compare with each value, and join the tests with `or`.",
}

_NOT_IN_THE_ROW = "The models get only each bar's prices and time."
OTHER_SPELLINGS = {
    **dict.fromkeys(("ma", "mean", "average", "avg", "ima"), "The nearest is sma(x, n)."),
    **dict.fromkeys(("shift", "delay", "ref", "prev"), "The nearest is lag(x, n)."),
    **dict.fromkeys(("roc", "momentum", "mom", "returns"), "The nearest is move(x, n)."),
    **dict.fromkeys(("bollinger", "bbands", "bb"), "The nearest is zscore(x, n)."),
    **dict.fromkeys(("volume", "tick_volume", "spread"), _NOT_IN_THE_ROW),
    "macd": "Write ema(close, 12) - ema(close, 26).",
    "sqrt": "Write x ** 0.5.",
    "exp": "Write 2.71828 ** x.",
    "sum": "Write n * sma(x, n).",
    "ln": "The nearest is log(x).",
}

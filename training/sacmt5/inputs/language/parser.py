"""From a user's text to an `Expression`. Python only parses the text, and never runs it."""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from typing import Any, NoReturn

from sacmt5.errors import UserError
from sacmt5.history.timeframes import D1, TIMEFRAMES, Timeframe
from sacmt5.inputs.language import reach
from sacmt5.inputs.language.tree import (
    Apply,
    Calendar,
    Compare,
    Expression,
    Node,
    Number,
    Over,
    Price,
)
from sacmt5.inputs.language.words import (
    CALENDAR,
    FUNCTIONS,
    LARGEST,
    OPERATORS,
    OTHER_SPELLINGS,
    OTHER_SYNTAX,
    PRICES,
)
from sacmt5.inputs.spec import most_bars, symbol_named

MOST_CHARACTERS, MOST_DEPTH = 1000, 50
SHOWN_CHARACTERS = 70

_COUNTING: dict[type[ast.AST], Callable[[Any, Any], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}


class ExpressionError(UserError):
    def __init__(self, fault: str, text: str, start: int = 0, end: int | None = None) -> None:
        first = max(min(start - SHOWN_CHARACTERS // 2, len(text) - SHOWN_CHARACTERS), 0)
        shown = text[first : first + SHOWN_CHARACTERS]
        width = min(len(text) if end is None else end, first + len(shown)) - start
        super().__init__(f"{fault}\n  {shown}\n  {' ' * (start - first)}{'^' * max(width, 1)}")


def parse(
    text: str,
    timeframe: Timeframe,
    *,
    traded: str | None = None,
    others: Sequence[str] = (),
    label: str = "The expression",
) -> Expression:
    """`timeframe` is the decisions', and `traded` and `others` are the symbols that it may name.

    `label` starts each error, as in "The feature rsi".
    """
    parser = _Parser(text, timeframe, traded, others, label)
    tree = parser.read()
    root = parser.node(tree, depth=1)
    memory = reach.fitted_memory(root, timeframe)
    found = reach.Reach(root, timeframe, memory)
    parser.require_within_limits(found, tree)
    is_daily = all(name == D1.name for _, name in found.windows) and not parser.reads_hour
    return Expression(
        text=parser.text,
        root=root,
        timeframe=timeframe,
        windows=dict(found.windows),
        memory=memory,
        is_slow=is_daily and timeframe != D1,
    )


class _Parser:
    def __init__(
        self, text: str, timeframe: Timeframe, traded: str | None, others: Sequence[str], label: str
    ) -> None:
        self._decision, self._traded, self._label = timeframe, traded, label
        self._symbols = [*others, traded] if traded else [*others]
        self._typed = " ".join(text.split())
        self.text = re.sub(r"[^ -~]", "?", self._typed)
        self.reads_hour = False

    def read(self) -> ast.expr:
        if not self.text:
            raise UserError(f"{self._label} is empty. Write one such as rsi(close, 14).")
        if len(self.text) > MOST_CHARACTERS:
            raise UserError(
                f"{self._label} has {len(self.text):,} characters, and the limit is "
                f"{MOST_CHARACTERS:,}. Shorten it, or split it into several."
            )
        if stray := re.search(r"[^ -~]|#", self._typed):
            self._refuse(f"{stray[0]!a} can't be used. Remove or retype it.", *stray.span())
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.text, mode="eval").body
        except SyntaxError as error:
            start = (error.offset or len(self.text) + 1) - 1
            fault = re.split(r"[.;] ", error.msg)[0]
            hint = " Compare with ==." if self.text[start : start + 1] == "=" else ""
            self._refuse(f"{fault}.{hint}", start, max((error.end_offset or 0) - 1, start + 1))
        except (RecursionError, MemoryError):
            self._refuse(f"it nests over {MOST_DEPTH} deep. Simplify it.", 0, len(self.text))

    def node(self, tree: ast.expr, depth: int) -> Node:
        if depth > MOST_DEPTH:
            self._refuse_at(tree, f"it nests over {MOST_DEPTH} deep. Simplify it.")

        def nodes(*parts: ast.expr) -> tuple[Node, ...]:
            return tuple(self.node(part, depth + 1) for part in parts)

        match tree:
            case ast.Constant(int() | float() as value):
                if abs(value) > LARGEST:
                    self._refuse_at(tree, f"a number can be at most {LARGEST:g}.")
                return Number(float(value))
            case ast.Name(name) if name in CALENDAR:
                self.reads_hour |= name == "hour"
                return Calendar(name)
            case ast.Name(name) | ast.Attribute(attr=name):
                if name not in PRICES:
                    self._refuse_word(tree, name, is_called=False)
                return Price(name, *self._feed(tree))
            case ast.UnaryOp(ast.UAdd(), operand):
                return nodes(operand)[0]
            case ast.UnaryOp(ast.USub(), operand):
                return Apply("-", (Number(0), *nodes(operand)))
            case ast.UnaryOp(op, operand):
                return Apply(self._operator(tree, op), nodes(operand))
            case ast.BinOp(left, op, right):
                return Apply(self._operator(tree, op), nodes(left, right))
            case ast.BoolOp(op, values):
                return Apply(self._operator(tree, op), nodes(*values))
            case ast.Compare(left, tests, others):
                operators = tuple(self._operator(tree, test) for test in tests)
                return Compare(operators, nodes(left, *others))
            case ast.IfExp(test, body, otherwise):
                return Apply("where", nodes(test, body, otherwise))
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                return self._call(tree, name, nodes)
        self._refuse_syntax(tree, tree)

    def require_within_limits(self, found: reach.Reach, tree: ast.expr) -> None:
        for timeframe, bars in found.too_long.items():
            self._refuse_at(tree, f"its windows add up to {_too_many(bars, timeframe)}")

    def _call(self, call: ast.Call, name: str, nodes: Callable[..., tuple[Node, ...]]) -> Node:
        if name not in FUNCTIONS:
            self._refuse_word(call.func, name, is_called=True)
        parameters, usage = FUNCTIONS[name], _usage(name)
        if isinstance(call.func, ast.Attribute) and name != "atr":
            self._refuse_at(call.func, f"write {usage}, with the series in the brackets.")
        if call.keywords:
            self._refuse_at(call.keywords[0], f"write {usage}, without the arguments' names.")
        takes_more = name in ("min", "max") and len(call.args) > len(parameters)
        if len(call.args) != len(parameters) and not takes_more:
            self._refuse_at(call, f"the number of arguments is wrong. Write {usage}.")
        if parameters[-1] != "n":
            return Apply(name, nodes(*call.args))

        x = _true_range(*self._feed(call.func)) if name == "atr" else nodes(call.args[0])[0]
        leaves = list(_leaves(x))
        if any(isinstance(one, Calendar) and one.field in CALENDAR[2:] for one in leaves):
            self._refuse_at(
                call.args[0],
                f"the day of the month is known only for the opening bar. Use it outside {name}.",
            )
        timeframes = [one.timeframe for one in leaves if isinstance(one, Price | Over)]
        shortest = min(timeframes or [self._decision], key=lambda one: one.seconds)
        return Over("wilder" if name == "atr" else name, x, self._n(call, name, shortest), shortest)

    def _n(self, call: ast.Call, name: str, timeframe: Timeframe) -> int:
        tree, least = call.args[-1], 0 if name == "lag" else 1
        if (n := _count(tree, depth=1)) is not None and n < 0:
            self._refuse_at(tree, "n can't be negative: an expression sees closed bars only.")
        if n is not None and n > most_bars(timeframe.name):
            self._refuse_at(tree, f"that is {_too_many(n, timeframe)}")
        if n is None or n % 1 or n < least:
            self._refuse_at(
                tree, f"in {_usage(name)}, n is a whole number of bars, from {least} up."
            )
        return int(n)

    def _feed(self, tree: ast.expr) -> tuple[str | None, Timeframe]:
        """From what stands before the last dot."""
        match tree:
            case ast.Name():
                return None, self._decision
            case ast.Attribute(ast.Name(name) as place) if _is_timeframe(name, self._symbols):
                return None, self._timeframe(place, name)
            case ast.Attribute(ast.Name() as symbol):
                return self._symbol(symbol), self._decision
            case ast.Attribute(ast.Attribute(ast.Name() as symbol, name) as place):
                return self._symbol(symbol), self._timeframe(place, name)
        self._refuse_at(tree, "a series is written as close, D1.close or EURUSD.D1.close.")

    def _timeframe(self, place: ast.expr, name: str) -> Timeframe:
        usable = [key for key, one in TIMEFRAMES.items() if one.seconds >= self._decision.seconds]
        if name not in TIMEFRAMES:
            self._refuse_at(place, f"there is no timeframe {name}. Use {', '.join(usable)}.")
        if name not in usable:
            self._refuse_at(
                place,
                f"{name} bars are shorter than the {self._decision.name} bars that the policy "
                f"decides on. Pass --timeframe {name}, or use {', '.join(usable)}.",
            )
        return TIMEFRAMES[name]

    def _symbol(self, place: ast.Name) -> str | None:
        if symbol := symbol_named(place.id, self._symbols):
            return None if symbol == self._traded else symbol
        spelled = [re.sub(r"\W+", "_", symbol).strip("_") for symbol in self._symbols]
        fix = "Add its bars with --with."
        if near := _nearest(place.id, [*spelled, *TIMEFRAMES], cutoff=0.7):
            fix = f"The nearest is {near}. For another, add its bars with --with."
        self._refuse_at(place, f"there is no symbol {place.id} here. {fix}")

    def _operator(self, tree: ast.expr, op: ast.AST) -> str:
        if type(op) not in OPERATORS:
            self._refuse_syntax(tree, op)
        return OPERATORS[type(op)]

    def _refuse_syntax(self, tree: ast.expr, kind: ast.AST) -> NoReturn:
        allowed = "Use numbers, series, arithmetic, comparisons and the functions in docs/ideas.md."
        self._refuse_at(tree, f"this can't be used. {OTHER_SYNTAX.get(type(kind), allowed)}")

    def _refuse_word(self, tree: ast.expr, name: str, *, is_called: bool) -> NoReturn:
        series = (*PRICES, *CALENDAR)
        if name in FUNCTIONS:
            self._refuse_at(tree, f"{name} is a function. Write {_usage(name)}.")
        if name in series:
            self._refuse_at(tree, f"write {name} by itself, or lag({name}, n) for an earlier bar.")
        if name in self._symbols or name in TIMEFRAMES:
            self._refuse_at(tree, f"name one of its prices, as in {name}.close.")
        near = _nearest(name, [*FUNCTIONS] if is_called else [*series, *FUNCTIONS], cutoff=0)
        fix = OTHER_SPELLINGS.get(name.lower(), f"The nearest is {_usage(str(near))}.")
        kind = "function" if is_called else "series"
        self._refuse_at(tree, f"there is no {kind} {name}. {fix} docs/ideas.md lists them all.")

    def _refuse_at(self, tree: ast.expr | ast.keyword, fault: str) -> NoReturn:
        self._refuse(fault, tree.col_offset, tree.end_col_offset)

    def _refuse(self, fault: str, start: int, end: int | None) -> NoReturn:
        message = f"{self._label}, at character {start + 1}: {fault}"
        raise ExpressionError(message, self.text, start, end) from None


def _count(tree: ast.expr, depth: int) -> float | None:
    """The value of plain arithmetic on numbers, such as 5 * 24."""
    match tree if depth <= MOST_DEPTH else None:
        case ast.Constant(int() | float() as value):
            return float(min(value, LARGEST))
        case ast.UnaryOp(ast.USub(), operand) if (n := _count(operand, depth + 1)) is not None:
            return -n
        case ast.BinOp(left, op, right) if type(op) in _COUNTING:
            a, b = _count(left, depth + 1), _count(right, depth + 1)
            if a is not None and b:
                return _COUNTING[type(op)](a, b)
    return None


def _is_timeframe(name: str, symbols: Sequence[str]) -> bool:
    """Or meant as one, as W1 is."""
    return name not in symbols and bool(re.fullmatch(r"(M|H|D|W|MN)\d+", name))


def _leaves(node: Node) -> Iterator[Node]:
    if isinstance(node, Apply | Compare):
        for argument in node.arguments:
            yield from _leaves(argument)
    else:
        yield node


def _true_range(symbol: str | None, timeframe: Timeframe) -> Node:
    high, low, close = (Price(field, symbol, timeframe) for field in PRICES[1:])
    before = Over("lag", close, 1, timeframe)
    return Apply("-", (Apply("max", (high, before)), Apply("min", (low, before))))


def _nearest(word: str, words: list[str], cutoff: float) -> str | None:
    by_lower = {one.lower(): one for one in words}
    matches = get_close_matches(word.lower(), by_lower, 1, cutoff)
    return by_lower[matches[0]] if matches else None


def _usage(name: str) -> str:
    return f"{name}({', '.join(FUNCTIONS[name])})" if name in FUNCTIONS else name


def _too_many(bars: float, timeframe: Timeframe) -> str:
    fix = (
        "Shorten it" if timeframe == D1 else "Shorten it, or count in days, as in sma(D1.close, n)"
    )
    return (
        f"{bars:,.0f} {timeframe.name} bars. The limit is {most_bars(timeframe.name):,}, since the "
        f"Strategy Tester may hold only a year of history. {fix}."
    )

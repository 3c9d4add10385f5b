"""The values of expressions at some rows, in Keras ops: training and the ONNX graph both run this.

Nothing here can look ahead, since a row holds only closed bars.
"""

from collections.abc import Mapping
from functools import reduce
from itertools import pairwise

from sacmt5.backend import Tensor, ops
from sacmt5.history.timeframes import Timeframe
from sacmt5.inputs.language.arithmetic import GUARDED, PLAIN, bounded, without_rounding
from sacmt5.inputs.language.indicators import INDICATORS
from sacmt5.inputs.language.reach import Memory, covering, span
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
from sacmt5.inputs.language.window import Window
from sacmt5.inputs.language.words import CALENDAR
from sacmt5.inputs.measures import lookup
from sacmt5.inputs.spec import HOUR, WEEKDAY, FeedKey


class Scope:
    """What the expressions of one graph share. Call it with an expression, for shape (rows, 1).

    It works in float64, since a user may well take the difference of two long averages or of two
    logs. In float32 little of that would be left, and the EA's processor could decide otherwise.
    """

    _dtype, _operations = "float64", GUARDED

    def __init__(
        self,
        windows: Mapping[FeedKey, Tensor],
        now: Tensor,
        timeframe: Timeframe,
        *,
        guarded_hours: tuple[int, ...] = (),
        usual: Tensor | None = None,
    ) -> None:
        """Each window has shape (rows, BAR_FIELDS, bars), and `timeframe` is the decisions'.

        `usual` is a decision bar's deviation in each hour. Without it, `move` ignores the hour.
        """
        self._raw, self._timeframe = windows, timeframe
        self._guarded_hours, self._usual = guarded_hours, usual
        self._now = ops.cast(now, self._dtype)
        self._windows: dict[FeedKey, Window] = {}
        self._values: dict[object, Tensor] = {}
        self._memory: Memory = {}

    def __call__(self, expression: Expression) -> Tensor:
        self._memory = expression.memory
        value = self._series(expression.root, expression.timeframe, 1)
        return ops.cast(self._finished(value), "float32")

    def window(self, symbol: str | None, timeframe: Timeframe) -> Window:
        if (key := (symbol, timeframe.name)) not in self._windows:
            usual = self._usual if timeframe == self._timeframe else None
            bars = ops.cast(self._raw[key], self._dtype)
            self._windows[key] = Window(bars, timeframe, self._guarded_hours, usual)
        return self._windows[key]

    def _finished(self, value: Tensor) -> Tensor:
        return bounded(value) + _zeros(self._now[:, :1])  # A number alone has no rows.

    def _series(self, node: Node, axis: Timeframe, bars: int) -> Tensor:
        """Its values after each of the axis's last bars. A number's are one scalar."""
        key = (node, axis if bars > 1 else None, bars, *self._memory.values())
        if key not in self._values:
            self._values[key] = self._evaluate(node, axis, bars)
        return self._values[key]

    def _evaluate(self, node: Node, axis: Timeframe, bars: int) -> Tensor:
        match node:
            case Price(timeframe=longer) | Over(timeframe=longer) if longer != axis and bars > 1:
                series = self._series(node, longer, covering(longer, axis, bars, self._memory))
                since = self.window(None, axis).longer_bars_since(longer, bars, self._now)
                return _from_the_end(series, since)
            case Number(value):
                return ops.convert_to_tensor(value, self._dtype)
            case Price(field, symbol, timeframe):
                return getattr(self.window(symbol, timeframe), field)[:, -bars:]
            case Calendar(field) if bars == 1:
                return self._now[:, CALENDAR.index(field), None]
            case Calendar(field):
                window = self.window(None, axis)
                return window.next_opening(HOUR if field == "hour" else WEEKDAY, bars, self._now)
            case Apply(name, arguments):
                return self._operations[name](*(self._series(x, axis, bars) for x in arguments))
            case Compare(operators, arguments):
                pairs = pairwise(self._series(x, axis, bars) for x in arguments)
                tests = zip(operators, pairs, strict=True)
                return reduce(ops.minimum, (self._operations[one](*pair) for one, pair in tests))
            case Over():
                return self._over(node, bars)

    def _over(self, node: Over, bars: int) -> Tensor:
        if node.name == "move" and isinstance(node.x, Price):
            since = self.window(node.x.symbol, node.timeframe).change_since(node.x.field)
            change = since[:, -bars - node.n : -node.n]
            deviations = (change if bars == 1 else change - since[:, -bars:]) / node.n**0.5
            # Where a price has come back to its start, the returns leave only their rounding.
            return without_rounding(deviations, ops.convert_to_tensor(1e4, self._dtype))
        each = span(node, self._memory)
        x = self._series(node.x, node.timeframe, bars + each - 1)
        if x.ndim == 0:
            x += _zeros(self.window(None, node.timeframe).bars[:, HOUR, 1 - bars - each :])
        return INDICATORS[node.name](x, each, node)


class BuiltInScope(Scope):
    """In float32 and without guards, which the built-in features are written not to need."""

    _dtype, _operations = "float32", PLAIN

    def _finished(self, value: Tensor) -> Tensor:
        return value

    def _over(self, node: Over, bars: int) -> Tensor:
        if node.name != "move":
            return super()._over(node, bars)
        return self.window(None, node.timeframe).moves[:, -1 - node.n : -node.n]


def _from_the_end(series: Tensor, back: Tensor) -> Tensor:
    """From each row of the series, its values that many places before its last, or its first."""
    count = series.shape[1]
    row_ends = count * ops.cumsum(1 + _zeros(back[:, :1]), axis=0) - 1
    return lookup(ops.reshape(series, (-1,)), row_ends - ops.minimum(back, count - 1))


def _zeros(not_negative: Tensor) -> Tensor:
    """`zeros_like` would fix the number of rows, or need ONNX's Shape."""
    return ops.minimum(not_negative, 0)

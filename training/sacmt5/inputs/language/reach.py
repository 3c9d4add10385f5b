"""How far back each part of an expression reads."""

import math
from collections import Counter
from collections.abc import Mapping

from sacmt5.history.timeframes import D1, TIMEFRAMES, Timeframe
from sacmt5.inputs.language.tree import Apply, Compare, Node, Over, Price
from sacmt5.inputs.spec import LONGEST_MOVE_BARS, FeedKey, built_in_bars, most_bars

Memory = Mapping[Timeframe, float]
"""How far back exponential averages reach, in time constants."""

FULL_MEMORY, LEAST_MEMORY = 10.0, 2.0
"""Older bars would have had e**-10 of the weight, or at worst e**-2."""
CHANGES_FOR_DEVIATION = 100
"""`move` of anything but a price measures its usual deviation on this many bars."""
FEWEST_HOURS_A_DAY = 4


def spare_bars(timeframe: Timeframe) -> int:
    """Before a window, to look past the guarded hours for a clean close."""
    return 0 if timeframe.hours > 1 else built_in_bars(timeframe.name) - LONGEST_MOVE_BARS - 1


def smoothing(node: Over) -> float:
    """The weight of the newest bar. RSI and ATR use Wilder's."""
    return 2 / (node.n + 1) if node.name == "ema" else 1 / node.n


def span(node: Over, memory: Memory) -> int:
    """How many values of `x` go into one of the node's."""
    match node.name:
        case "ema" | "wilder" | "rsi":
            return math.ceil(memory[node.timeframe] / smoothing(node)) + (node.name == "rsi")
        case "move" if not isinstance(node.x, Price):
            return max(node.n, CHANGES_FOR_DEVIATION) + 1
        case "move" | "lag":
            return node.n + 1
    return node.n


def covering(longer: Timeframe, axis: Timeframe, bars: int, memory: Memory) -> int:
    """Enough of the longer bars to go back as far as `bars` of the axis, in short sessions too.

    Where that won't fit in the feed, it counts on longer sessions.
    """
    room = (memory[longer] - LEAST_MEMORY) / (FULL_MEMORY - LEAST_MEMORY)
    most_a_whole_one = 24 / FEWEST_HOURS_A_DAY if longer == D1 else 2
    whole_ones = bars * axis.seconds / longer.seconds
    return min(math.ceil(whole_ones * most_a_whole_one**room) + 2, bars)


class Reach:
    """Follows `Scope`'s path through an expression, and only counts."""

    def __init__(self, root: Node, axis: Timeframe, memory: Memory) -> None:
        self._memory = memory
        self.windows: Counter[FeedKey] = Counter()
        self._visit(root, axis, 1)

    @property
    def too_long(self) -> dict[Timeframe, int]:
        windows = sorted(self.windows.items(), key=lambda item: item[1])
        return {TIMEFRAMES[name]: bars for (_, name), bars in windows if bars > most_bars(name)}

    def _visit(self, node: Node, axis: Timeframe, bars: int) -> None:
        match node:
            case Price(timeframe=longer) | Over(timeframe=longer) if longer != axis and bars > 1:
                self._visit(node, longer, covering(longer, axis, bars, self._memory))
            case Price(_, symbol, timeframe):
                self._read(symbol, timeframe, bars + spare_bars(timeframe))
            case Apply(arguments=arguments) | Compare(arguments=arguments):
                for argument in arguments:
                    self._visit(argument, axis, bars)
            case Over(name, x, _, timeframe):
                each = span(node, self._memory)
                # A D1 feed always holds a year, and needs no warm-up for the usual deviation.
                if name == "move" and isinstance(x, Price) and timeframe != D1:
                    self._read(x.symbol, timeframe, built_in_bars(timeframe.name))
                self._read(None, timeframe, bars + each - 1)
                self._visit(x, timeframe, bars + each - 1)

    def _read(self, symbol: str | None, timeframe: Timeframe, bars: int) -> None:
        self.windows |= Counter({(symbol, timeframe.name): bars})


def fitted_memory(root: Node, axis: Timeframe) -> Memory:
    """The longest for each timeframe that keeps the windows within their limits, if any does."""
    memory = dict.fromkeys(TIMEFRAMES.values(), FULL_MEMORY)
    while crowded := [x for x in Reach(root, axis, memory).too_long if memory[x] > LEAST_MEMORY]:
        memory |= {timeframe: memory[timeframe] - 0.25 for timeframe in crowded}
    return memory

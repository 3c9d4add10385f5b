"""The functions over n bars. Each makes one value of each `span` in a row, as `rolling` does."""

from collections.abc import Callable

from sacmt5.backend import Tensor, ops
from sacmt5.inputs.language import rolling
from sacmt5.inputs.language.arithmetic import GUARDED, difference, quotient, without_rounding
from sacmt5.inputs.language.reach import CHANGES_FOR_DEVIATION, smoothing
from sacmt5.inputs.language.tree import Over


def lag(x: Tensor, span: int, node: Over) -> Tensor:
    return x[:, : x.shape[1] - node.n]


def sma(x: Tensor, span: int, node: Over) -> Tensor:
    return without_rounding(rolling.total(x, span) / span, _newest(x, span))


def ema(x: Tensor, span: int, node: Over) -> Tensor:
    """Started at the window's first value, so that the weights add up to one."""
    fade, first = 1 - smoothing(node), x[:, : x.shape[1] - span + 1]
    return (1 - fade) * rolling.total(x, span, fade) + fade**span * first


def wilder(x: Tensor, span: int, node: Over) -> Tensor:
    """One bar's gain or range is no fair start, so the bars in the window share all the weight."""
    fade = 1 - smoothing(node)
    return rolling.total(x, span, fade) * ((1 - fade) / (1 - fade**span))


def std(x: Tensor, span: int, node: Over) -> Tensor:
    return without_rounding(ops.sqrt(rolling.variance(x, span)), _newest(x, span))


def zscore(x: Tensor, span: int, node: Over) -> Tensor:
    return quotient(difference(_newest(x, span), sma(x, span, node)), std(x, span, node))


def rsi(x: Tensor, span: int, node: Over) -> Tensor:
    """100 * gains / (gains + losses), written so that it is 50 where nothing moved."""
    changes = difference(x[:, 1:], x[:, :-1])
    net, gross = (wilder(one, span - 1, node) for one in (changes, ops.abs(changes)))
    return 50 + 50 * quotient(net, gross)


def move(x: Tensor, span: int, node: Over) -> Tensor:
    """For anything but a price, whose bars' ranges give a better deviation."""

    def log_changes(bars: int) -> Tensor:
        return GUARDED["log"](quotient(x[:, bars:], x[:, :-bars]))

    recent = log_changes(1)[:, span - 1 - CHANGES_FOR_DEVIATION :]
    variance = rolling.total(recent * recent, CHANGES_FOR_DEVIATION) / CHANGES_FOR_DEVIATION
    return quotient(log_changes(node.n)[:, span - 1 - node.n :], ops.sqrt(node.n * variance))


def _newest(x: Tensor, span: int) -> Tensor:
    return x[:, span - 1 :]


INDICATORS: dict[str, Callable[[Tensor, int, Over], Tensor]] = {
    **{function.__name__: function for function in (lag, sma, ema, wilder, std, zscore, rsi, move)},
    "highest": lambda x, span, node: rolling.highest(x, span),
    "lowest": lambda x, span, node: rolling.lowest(x, span),
}

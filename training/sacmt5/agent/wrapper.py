"""What is added to every policy's graph: whole lot steps, the rollover guard and a first day."""

from collections.abc import Callable, Sequence
from datetime import date

import numpy as np

from sacmt5.backend import Tensor, ops, tf
from sacmt5.inputs.measures import lookup
from sacmt5.inputs.spec import (
    BAR_FIELDS,
    DAY,
    EPOCH,
    HOUR,
    NOW_HOUR,
    SYMBOL,
    InputSpec,
    Parts,
    Singles,
)
from sacmt5.market.dips import Guards, Hours, follows_break, is_guarded
from sacmt5.record import Record


class Wrapper(Record):
    """Each tensor has shape (rows, 1)."""

    inputs: InputSpec
    guarded_hours: Hours
    """Empty where the rollover guard is off."""
    later_guards: Guards = ()
    first_days: tuple[date, ...] = ()
    """For each symbol. Before it the policy is flat, since it learned from those days."""

    def target(self, parts: Parts, wanted: Tensor) -> Tensor:
        """From the position that the policy wants, in -1..1."""
        target = self.guarded(parts, ops.round(wanted * parts.allowed) / parts.allowed)
        if not self.first_days:
            return target
        first_day = lookup(day_numbers(self.first_days), parts.now[:, SYMBOL, None])
        return tf.where(parts.now[:, DAY, None] >= first_day, target, 0.0)

    def guarded(self, parts: Parts, position: Tensor) -> Tensor:
        """Or what is held, while the bid dips."""
        if not self.guarded_hours or self.inputs.is_daily:  # That is asked only after the dip.
            return position
        hour, last_hour = parts.now[:, NOW_HOUR, None], parts.feeds[0][:, HOUR - BAR_FIELDS, None]
        days = [day for day, _ in self.later_guards]
        hours = [self.guarded_hours, *(hours for _, hours in self.later_guards)]
        table = np.concatenate([is_guarded(one) for one in hours], dtype=np.float32)
        in_dip = lookup(table, 24 * days_reached(parts, days) + hour if days else hour) > 0
        after_break = follows_break(hour, last_hour, self.inputs.timeframe)
        return tf.where(in_dip | after_break, held_position(parts), position)


def held_position(parts: Parts) -> Tensor:
    return ops.clip(parts.held / parts.allowed, -1, 1)


def days_reached(parts: Parts, days: Sequence[date]) -> Tensor:
    """How many of these each row's day is on or after."""
    reached = parts.now[:, DAY, None] >= day_numbers(days)
    return ops.sum(ops.cast(reached, "float32"), 1, keepdims=True)


def day_numbers(days: Sequence[date]) -> Singles:
    return np.array([(day - EPOCH).days for day in days], np.float32)


def symbol_index(parts: Parts) -> Tensor:
    """The first row's, since a graph takes one symbol at a time. Format 1 has only one."""
    return ops.cast(parts.now[0, SYMBOL], "int32") if parts.now.shape[1] > SYMBOL else 0


def in_groups(
    answer: Callable[[Tensor], list[Tensor]],
    spec: InputSpec,
    rows: Singles,
    days: Sequence[date] = (),
) -> list[Singles]:
    """The answers to any rows, from a graph that can't take those of two symbols, or two folds."""
    now, groups = spec.split(rows).now, np.zeros(len(rows))
    if spec.now_fields > SYMBOL:
        groups = (
            np.searchsorted(day_numbers(days), now[:, DAY], "right")
            + (len(days) + 1) * now[:, SYMBOL]
        )
    found = [answer(tf.constant(rows[groups == group])) for group in np.unique(groups)]
    order = np.argsort(np.argsort(groups, kind="stable"))
    return [np.concatenate(outputs)[order] for outputs in zip(*found, strict=True)]

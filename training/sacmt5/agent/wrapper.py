"""What is added to every policy's graph: whole lot steps, the rollover guard and a first day."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from sacmt5.backend import Tensor, ops, tf
from sacmt5.inputs.measures import lookup
from sacmt5.inputs.spec import BAR_FIELDS, DAY, EPOCH, HOUR, NOW_HOUR, InputSpec, Parts
from sacmt5.market.dips import Guards, Hours, follows_break, is_guarded
from sacmt5.record import Record


class Wrapper(Record):
    """Each tensor has shape (rows, 1)."""

    inputs: InputSpec
    guarded_hours: Hours
    """Empty where the rollover guard is off."""
    later_guards: Guards = ()
    first_day: date | None = None
    """Before it the policy is flat, since it learned from those days."""

    def target(self, parts: Parts, wanted: Tensor) -> Tensor:
        """From the position that the policy wants, in -1..1."""
        target = self.guarded(parts, ops.round(wanted * parts.allowed) / parts.allowed)
        if self.first_day is None:
            return target
        return tf.where(days_reached(parts, [self.first_day]) > 0, target, 0.0)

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
    numbers = np.array([(day - EPOCH).days for day in days], np.float32)
    return ops.sum(ops.cast(parts.now[:, DAY, None] >= numbers, "float32"), 1, keepdims=True)

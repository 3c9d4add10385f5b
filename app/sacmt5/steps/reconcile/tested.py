"""The run's own positions. The replay alone can't tell that the EA was served other bars."""

import math
from datetime import datetime

import numpy as np
import pandas as pd

from sacmt5.evidence.summary import Summary, SymbolSummary
from sacmt5.history.resampling import bar_opens
from sacmt5.history.timeframes import D1
from sacmt5.market.market import Market
from sacmt5.market.rules import ACCOUNT_RULES
from sacmt5.steps.reconcile.causes import Cause, Disagreement, holdings, undecided
from sacmt5.steps.reconcile.journal import Setup, Turn
from sacmt5.steps.reconcile.replay import Replayed

HALT_RESULTS = ("SAC_DAILY_LOSS_LIMIT", "SAC_DRAWDOWN_LIMIT")


class Tested:
    """One symbol's part of `positions.csv`."""

    def __init__(
        self, summary: Summary, symbol: SymbolSummary, positions: pd.DataFrame, suspect: Cause
    ) -> None:
        self.summary, self.symbol, self.compared_bars = summary, symbol, 0
        self.had_another_size = False
        """On some bar, the deposit or a lot's worth was not the test's."""
        self._suspect = suspect
        self._last_cause: Cause | None = None
        self._last_holding = 0
        contract = symbol.contract
        if "lots" in positions:
            positions = positions[positions["symbol"] == contract.symbol]
            exact = positions["lots"] / contract.lot_step
        else:  # Format 1.
            exact = positions["position"] * contract.whole_steps(summary.rules.max_lots or 0)
        steps = exact.round().astype(int)
        held = steps.where(~positions["stopped"].astype(bool), 0).shift(fill_value=0)
        times = pd.to_datetime(positions["time"]).to_numpy("datetime64[s]")
        self._held_and_steps = dict(zip(times, zip(held, steps, strict=True), strict=True))
        self._times_held = summary.clock.to_server(times[steps != 0])

    def has_settings_of(self, setup: Setup, market: Market) -> bool:
        """A refit's models were never tested, and the loss limits are no part of any test."""
        ours, theirs = (it.rules.model_dump(exclude=ACCOUNT_RULES) for it in (self.summary, market))
        same_step = setup.lot_step == self.symbol.contract.lot_step
        return ours == theirs and same_step and not (self.summary.refit or setup.samples)

    def _has_size_of(self, turn: Turn, setup: Setup) -> bool:
        contract, decision = self.symbol.contract, turn.decision
        if decision.deposit is None or decision.worth is None:
            return True
        if self.symbol.rate_path:
            same_lot = setup.units_per_lot == contract.units_per_lot
        else:
            same_lot = math.isclose(decision.worth, contract.money_per_price_per_lot, rel_tol=1e-4)
        return same_lot and math.isclose(decision.deposit, self.summary.rules.deposit)

    def left_untraded(self, first: datetime, last: datetime) -> list[Disagreement]:
        """The test's positions between two server times, in which the EA decided nothing."""
        times = self._times_held
        inside = times[(times > np.datetime64(first)) & (times < np.datetime64(last))]
        return [undecided(time, self.symbol.contract.symbol) for time in inside.tolist()]

    def check(
        self, replayed: Replayed, setup: Setup, found: Disagreement | None
    ) -> Disagreement | None:
        """`found`, or else a difference from the test."""
        turn = replayed.turn
        stamp = replayed.standard_time
        if not self._has_size_of(turn, setup):
            self.had_another_size = True
            return found
        if self.summary.inputs.is_daily:
            if turn.decision.note == "waits":
                self.compared_bars += bool(self.compared_bars)
                return found
            stamp = bar_opens(
                np.array(
                    [stamp if self.symbol.inputs.rebuilt_from else turn.bar_time], "datetime64[s]"
                ),
                D1,
            )[0]
        held, steps = self._held_and_steps.get(stamp, (None, 0))
        # An EA that starts inside the test starts flat, so the comparison waits until they meet.
        if held is None or not (self.compared_bars or held == turn.decision.held):
            return found
        self.compared_bars += 1
        if not found and steps != turn.outcome.holding:
            detail = holdings(turn, steps, setup) + " in the run's test."
            # A difference lingers, since the policy is told what it holds.
            closed_inside_last_bar = held == self._last_holding != turn.decision.held
            is_limited = closed_inside_last_bar or turn.outcome.result in HALT_RESULTS
            cause = self._last_cause or ("a limit" if is_limited else self._suspect)
            found = Disagreement(
                time=turn.bar_time, symbol=setup.symbol, cause=cause, detail=detail
            )
        self._last_cause = found.cause if found else None
        self._last_holding = turn.outcome.holding
        return found

"""The market as a Gymnasium environment, on the one simulator and the one set of features."""

import reprlib
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from sacmt5.errors import UserError
from sacmt5.inputs.spec import Singles
from sacmt5.market.feature_history import feature_history, usual_volatility
from sacmt5.market.features import LIMIT, observed
from sacmt5.market.market import Market
from sacmt5.market.reward import risk_penalty, unit_in_price
from sacmt5.market.scaling import Scaling
from sacmt5.market.simulator import Account, Policy

EPISODE_BARS = 1000


class MarketEnv(gymnasium.Env[Singles, Singles]):
    """Episodes are random stretches of the bars before `end_bar`. Each is cut off, and never ends.

    Observation: the features, the hour as two sines and two cosines, log volatility, the position.
    Action: the position wanted, -1..1.
    Reward: profit after costs, less the penalty for risk, in a typical bar's moves at full size.
    A step runs on to the next bar at which trading is allowed.
    """

    def __init__(self, market: Market, end_bar: int, *, risk_aversion: float) -> None:
        self.market, self.end_bar, self.risk_aversion = market, end_bar, risk_aversion
        usual = usual_volatility(market, end_bar)
        self.scaling = Scaling(usual_volatility=usual.tolist(), guarded_hours=market.guarded_hours)
        self.seen = feature_history(market, usual)
        self.features: Singles = np.asarray(observed(self.seen))
        self._allowed = market.allowed_steps.clip(1)
        full_lots = self._allowed * market.contract.lot_step
        self._unit = unit_in_price(market, usual) * full_lots * market.money_per_price_per_lot
        self._starts = market.first_bar + np.flatnonzero(
            ~market.frozen[market.first_bar : end_bar - 1]
        )
        self.observation_space = spaces.Box(
            -LIMIT, LIMIT, (self.features.shape[1] + 1,), np.float32
        )
        self.action_space = spaces.Box(-1, 1, (1,), np.float32)
        self.bar = market.first_bar

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        super().reset(seed=seed)
        self.bar = int(self.np_random.choice(self._starts[: max(len(self._starts) - 24, 1)]))
        self._cut_off_bar = min(
            self.bar + EPISODE_BARS * self.market.bars_a_decision, self.end_bar - 1
        )
        self._account = Account(self.market, first_bar=self.bar, last_bar=self._cut_off_bar)
        return self.observe(self.bar, 0), {}

    def step(self, action: Singles) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        wanted = round(self._position(action) * self._allowed[self.bar])
        first, money, penalty = self.bar, 0.0, 0.0
        while self.bar == first or (self.market.frozen[self.bar] and self.bar < self._cut_off_bar):
            entry = self._account.step(self.bar, lambda bar, held_steps: wanted)
            risk = entry.steps / self._allowed[self.bar] * float(self.seen.volatility[self.bar, 0])
            money, penalty = money + entry.net, penalty + risk_penalty(risk, self.risk_aversion)
            self.bar += 1
        reward = float(money / self._unit[first] - penalty / self.market.bars_a_decision)
        cut_off = self.bar >= self._cut_off_bar
        return self.observe(self.bar, self._account.steps), reward, False, cut_off, {"money": money}

    def observe(self, bar: int, held_steps: int) -> Singles:
        held = max(-1, min(held_steps / self._allowed[bar], 1))
        return np.append(self.features[bar], np.float32(held))

    def as_policy(self, position: Callable[[Singles], Any]) -> Policy:
        """For the simulator, on any of the market's bars."""
        asked = self.as_position(position)
        return lambda bar, held: round(asked(bar, self.observe(bar, held)) * self._allowed[bar])

    def as_position(self, position: Callable[[Singles], Any]) -> Callable[[int, Singles], float]:
        """From any bar and an observation of it, to the action as the environment reads it."""

        def asked(bar: int, observation: Singles) -> float:
            episode_bar, self.bar = self.bar, bar  # A wrapper may look up data of its own by it.
            try:
                return self._position(position(observation))
            finally:
                self.bar = episode_bar

        return asked

    def _position(self, position: Any) -> float:
        try:
            action = np.asarray(position)
        except ValueError:  # Ragged, as the pair that Stable-Baselines3's predict returns.
            action = np.empty(0)
        if action.size != 1 or action.dtype.kind not in "biuf" or not np.isfinite(action).all():
            raise UserError(
                f"The action at {self.market.bars.time[self.bar]} is {reprlib.repr(position)}. It "
                "must be one finite number: the position wanted, -1..1. Check what the policy "
                "returns, and whether its training diverged."
            )
        return max(-1.0, min(float(action.item()), 1.0))

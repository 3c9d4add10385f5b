"""The settings that shape the trading agent."""

from typing import Literal

from pydantic import Field, NonNegativeFloat

from sacmt5.record import Record


class AgentSettings(Record):
    kind: Literal["band", "article"] = "band"
    """`band` holds any size within a learned no-trade band. `article` buys, sells or holds."""
    folds: int = Field(default=8, ge=2, le=64)
    """Members of the ensemble. Each is validated on a block of the learning bars it never saw."""
    risk_aversion: NonNegativeFloat = 0.15
    """The reward is profit - risk_aversion * variance / 2, in typical bars' moves at full size."""
    shrink: bool = True
    """Trade smaller, down to nothing, when the evidence doesn't promise a profit after costs."""

    @property
    def members(self) -> int:
        """The article trains one actor on every learning bar."""
        return self.folds if self.kind == "band" else 1

"""All that the features take from the learning bars."""

import numpy as np
from pydantic import Field, PositiveFloat

from sacmt5.inputs.spec import Singles
from sacmt5.market.dips import Hours
from sacmt5.record import Record


class Scaling(Record):
    usual_volatility: list[PositiveFloat] = Field(min_length=24, max_length=24)
    guarded_hours: Hours

    @property
    def usual(self) -> Singles:
        return np.array(self.usual_volatility, np.float32)

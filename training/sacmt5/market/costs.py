"""What the broker charges: as the user sets it, as it was pulled, or else as its class does."""

from typing import NamedTuple

from pydantic import Field

from sacmt5.history.catalogue import ROUGH_PER_USD
from sacmt5.history.contract import Contract
from sacmt5.history.markets import AssetClass
from sacmt5.history.symbols import CURRENCY_LOT
from sacmt5.record import Record

BASIS_POINT = 1e-4
LARGEST = 1e9
SLIPPAGE_POINTS = 0.1
SWAP_POINTS = ("swap_long_points_per_night", "swap_short_points_per_night")
RIVALS = ((("spread_points",), ("spread_bp",)), (SWAP_POINTS, ("swap_percent",)))
"""Two ways to set one cost. A later layer of settings that uses one clears the other."""


class Costs(Record):
    """A point is the last digit of a price. A basis point (bp) is 0.01% of it."""

    spread_points: float | None = Field(default=None, ge=0, le=LARGEST)
    """Charged on every bar in place of the file's spreads."""
    spread_bp: float | None = Field(default=None, ge=0, le=10_000)
    """The same, as a share of each bar's price."""
    spread_floor_bp: float | None = Field(default=None, ge=0, le=10_000)
    """The least that the file's spread and the commission come to. Unset, it is the class's."""
    commission_per_lot_per_side: float | None = Field(default=None, ge=0, le=LARGEST)
    """In account money. Unset, it is the pulled account's, or else nothing."""
    slippage_points_per_lot: float | None = Field(default=None, ge=0, le=LARGEST)
    """An order of n lots fills n times this far from the quote. Unset, 0.1 a standard lot."""
    swap_long_points_per_night: float | None = Field(default=None, ge=-LARGEST, le=LARGEST)
    """Negative is a charge. Unset, `swap_percent` or the pulled swap holds."""
    swap_short_points_per_night: float | None = Field(default=None, ge=-LARGEST, le=LARGEST)
    """The same for a short position."""
    swap_percent: float | None = Field(default=None, ge=0, le=10_000)
    """The yearly charge on the value of either side. With no other swap, it is the class's."""


class RetailCosts(NamedTuple):
    usual_spread_bp: float
    """On an account with no commission."""
    least_spread_bp: float
    """With the commission, on the cheapest accounts."""
    swap_percent: float


RETAIL: dict[AssetClass, RetailCosts] = {
    "major": RetailCosts(1.3, 0.7, 0.8),
    "cross": RetailCosts(2.6, 1.2, 0.8),
    "exotic": RetailCosts(5.0, 0.7, 3.0),  # Pegged ones, such as USDHKD, are as tight as majors.
    "metal": RetailCosts(2.5, 0.7, 5.0),
    "index": RetailCosts(1.5, 0.5, 5.5),
    "energy": RetailCosts(9.0, 2.0, 5.5),
    "crypto": RetailCosts(9.0, 2.0, 15.0),
    "share": RetailCosts(9.0, 4.0, 5.5),
}
"""docs/costs.md has the sources."""


def retail_costs(contract: Contract) -> RetailCosts:
    return RETAIL[contract.asset_class or "major"]


def completed(costs: Costs, contract: Contract, price: float) -> Costs:
    """A setting comes first, then the terminal's figure, then the class's.

    A swap that the broker quotes as interest stays in the contract.
    """
    wanted = {"commission_per_lot_per_side", *(SWAP_POINTS if costs.swap_percent is None else ())}
    slippage = SLIPPAGE_POINTS * _standard_lots(contract, price)
    terms = {
        "commission_per_lot_per_side": 0.0,
        "slippage_points_per_lot": float(f"{slippage:.2g}"),
    }
    terms |= contract.model_dump(include=wanted, exclude_none=True)
    terms |= costs.model_dump(exclude_none=True)
    if contract.swap_long_percent_a_year is None and not terms.keys() >= set(SWAP_POINTS):
        terms.setdefault("swap_percent", retail_costs(contract).swap_percent)
    return Costs(**terms)


def _standard_lots(contract: Contract, price: float) -> float:
    """In one of its own: 100,000 units of a currency, or as many dollars of anything else."""
    if contract.asset_class in ("major", "cross", "exotic"):
        return contract.units_per_lot / CURRENCY_LOT
    dollars = (
        contract.money_per_price_per_lot * price / ROUGH_PER_USD.get(contract.account_currency, 1)
    )
    return dollars / CURRENCY_LOT


class Swap(NamedTuple):
    """One side's charge for a night, in price. Negative where the broker pays."""

    fixed: float
    share_of_price: float
    words: str


def swaps(costs: Costs, contract: Contract) -> tuple[Swap, Swap]:
    """Long and short, from completed costs."""

    def side(points: float | None, interest_percent: float | None) -> Swap:
        if points is not None:
            return Swap(-points * contract.point, 0, f"{points:+g} points a night")
        if costs.swap_percent is not None:
            return Swap(0, costs.swap_percent / 100 / 365, f"{-costs.swap_percent:+zg}% a year")
        percent = interest_percent or 0
        return Swap(0, -percent / 100 / 360, f"{percent:+g}% a year")  # The terminal's year.

    return (
        side(costs.swap_long_points_per_night, contract.swap_long_percent_a_year),
        side(costs.swap_short_points_per_night, contract.swap_short_percent_a_year),
    )

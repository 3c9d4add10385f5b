"""What a sweep is run on: symbols or baskets, each with trials and a winner of its own."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from sacmt5.errors import UserError
from sacmt5.export.runtime import safe_name
from sacmt5.history.load import History
from sacmt5.inputs.spec import symbol_named
from sacmt5.runs.basket import Basket, read_basket
from sacmt5.runs.experiment import Experiment, set_up
from sacmt5.runs.others import Source
from sacmt5.steps.settings import Settings


class Entrant(NamedTuple):
    basket: Basket
    settings: Settings
    """Without the tables of symbols that it doesn't trade."""
    experiment: Experiment

    def sha256(self) -> str:
        parts = []
        for market in self.experiment.markets:
            parts += [market.bars.sha256(), market.contract.model_dump_json()]
            parts += [bars.sha256() for bars in market.other_bars.values()]
        return hashlib.sha256("".join(parts).encode()).hexdigest()


def read_entrants(
    sources: Sequence[Source], others: Sequence[Source], settings: Settings, *, as_one: bool
) -> dict[str, Entrant]:
    """By name. Each source is read as `train` reads it, so a folder of symbols is a basket."""
    if not sources:
        raise UserError("A sweep needs bars. Give at least one file or pulled folder.")
    if settings.symbol and len(sources) > 1:
        raise UserError(
            f"The symbol {settings.symbol} can't name {len(sources)} histories. Leave it out of "
            "the command and --config, and put each symbol in its file's name: EURUSD_H1.csv"
        )
    if as_one or len(sources) == 1:
        entrant = _entrant(sources, others, settings)
        entrants = {entrant.experiment.label: entrant}
    else:
        entrants = _each_alone(sources, others, settings)
    histories = (history for one in entrants.values() for history in one.basket.histories)
    settings.require_symbols_among([history.symbol for history in histories])
    return entrants


def _each_alone(
    sources: Sequence[Source], others: Sequence[Source], settings: Settings
) -> dict[str, Entrant]:
    entrants: dict[str, Entrant] = {}
    for source in sources:
        try:
            entrant = _entrant([source], others, settings)
        except UserError as error:
            shown = source.symbol if isinstance(source, History) else source
            raise UserError(f"{shown}: {error}") from error
        is_basket = len(entrant.basket.histories) > 1
        name = entrant.basket.paths[0].resolve().name if is_basket else entrant.experiment.label
        # Windows and macOS take EURUSDm and EURUSDM for one folder.
        if safe_name(name).lower() in (safe_name(one).lower() for one in entrants):
            raise UserError(
                f"Two of the histories would share the folder {safe_name(name)}. "
                "Give each symbol once."
            )
        entrants[name] = entrant
    return entrants


def _entrant(sources: Sequence[Source], others: Sequence[Source], settings: Settings) -> Entrant:
    basket = read_basket(sources, settings, others=others)
    symbols = [history.symbol for history in basket.histories]
    tables = {name: one for name, one in settings.symbols.items() if symbol_named(name, symbols)}
    own = settings.model_copy(update={"symbols": tables})
    return Entrant(basket, own, set_up(basket, own))

"""--costs-from: a journal's costs beat a config's, and an option beats them."""

from collections.abc import Sequence
from pathlib import Path

from sacmt5.cli.options import Tree, other_market
from sacmt5.cli.output import errors
from sacmt5.errors import UserError


def with_journal_costs(
    journal: Path | None, config: Path | None, overrides: Tree, bars: Sequence[Path]
) -> Tree:
    if journal is None:
        return overrides
    from sacmt5.history.basket import symbol_paths
    from sacmt5.history.load import symbol_of
    from sacmt5.inputs.spec import symbol_named
    from sacmt5.steps.journal_costs import journal_costs
    from sacmt5.steps.settings import load_settings

    shown = {one.symbol: one for one in journal_costs(journal)}
    paths = [path for given in bars for path in symbol_paths(given)[0]]
    symbols = [overrides.get("symbol") or symbol_of(path) or path.stem for path in paths]
    found = {one: shown[name] for one in symbols if (name := symbol_named(one, list(shown)))}
    if len(symbols) == len(shown) == 1 and not other_market(next(iter(shown)), overrides, *paths):
        found = dict(zip(symbols, shown.values(), strict=True))
    if not found:
        raise UserError(
            f"{journal} shows the costs of {', '.join(shown)}, and these bars are "
            f"{', '.join(symbols)}. Give their journal, or pass --symbol if they are misnamed."
        )

    typed = {name: value for name, value in overrides["costs"].items() if value is not None}
    beaten = {*typed, "spread_bp"} if "spread_points" in typed else set(typed)
    tables, tree = list(load_settings(config=config).symbols), dict[str, Tree]()
    for symbol in symbols:
        own = found[symbol].overrides() if symbol in found else {"costs": {}}
        costs = {name: value for name, value in own["costs"].items() if name not in beaten}
        taken = ", ".join(f"{name} = {value:g}" for name, value in costs.items())
        errors.print(f"From the journal, for {symbol}: {taken or 'nothing'}.")
        if "contract" in own:  # The account's currency, which is every symbol's.
            tree["contract"] = own["contract"]
        if (table := symbol_named(symbol, tables)) or len(symbols) > 1:
            tree.setdefault("symbols", {})[table or symbol] = {"costs": costs}
        else:
            tree["costs"] = costs | typed
    return overrides | tree

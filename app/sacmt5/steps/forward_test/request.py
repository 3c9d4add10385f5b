"""What the Strategy Tester is asked for: one pass on one chart, whatever the run trades."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import PureWindowsPath

from sacmt5.errors import UserError
from sacmt5.evidence.summary import Summary
from sacmt5.export.expert import ExpertKind, Inputs, expert_inputs, expert_path
from sacmt5.runs.expert import deployment_of
from sacmt5.steps.forward_test.figures import tested_deposit, unseen_days
from sacmt5.terminal.link import match_symbol
from sacmt5.terminal.tester import TICK_MODELS, Request


@dataclass(frozen=True, kw_only=True)
class Options:
    """Whatever is None comes from the run."""

    expert: ExpertKind = "target"
    from_date: date | None = None
    to_date: date | None = None
    """Both dates are the server's, and are included. By default they span the unseen test."""
    symbol: str | None = None
    """The chart's."""
    broker_symbol: str = ""
    with_symbols: str = ""
    """These two are the EA's inputs of those names."""
    units_per_lot: float | None = None
    """The broker's, where the run has a fixed size in other lots. The size stays the same."""
    tick_model: str = "real-ticks"
    deposit: int | None = None
    leverage: int = 100
    time_limit_minutes: float = 60
    replace: bool = False


def request_for(summary: Summary, options: Options, listed: Sequence[str]) -> Request:
    """`listed` are the broker's names, as far as they are known."""
    if options.tick_model not in TICK_MODELS:
        raise UserError(f"--model is one of {', '.join(TICK_MODELS)}, not {options.tick_model}.")
    first_unseen, last_tested = unseen_days(summary)
    first = options.from_date or first_unseen
    # After the run's own bars, the test can go on to yesterday.
    yesterday = date.today() - timedelta(days=1)
    last = options.to_date or (last_tested if first <= last_tested else yesterday)
    if first > last:
        raise UserError(
            f"There are no days from {first} to {last} to test. These models have seen nothing "
            f"from {first_unseen} on. Choose other dates with --from and --to."
        )
    chart = _chart(summary, broker_names(summary, options), listed)
    source = PureWindowsPath(expert_path(summary.name, options.expert))
    return Request(
        expert=source.relative_to("Experts").with_suffix(".ex5"),
        inputs=_inputs(summary, options),
        symbol=options.symbol or chart,
        # The EA reads H1 bars, and a test on open prices serves nothing finer than its period.
        timeframe=summary.inputs.timeframe.hourly_or_finer,
        from_date=first,
        to_date=min(last, date.max - timedelta(days=1)) + timedelta(days=1),
        tick_model=options.tick_model,
        deposit=options.deposit or tested_deposit(summary),
        currency=summary.contract.account_currency,
        leverage=options.leverage,
    )


def broker_names(summary: Summary, options: Options) -> dict[str, str]:
    """By the run's symbol, as the EA reads `BrokerSymbol`: pairs, or names in the run's order."""
    symbols, names = [one.contract.symbol for one in summary.symbols], {}
    for place, entry in enumerate(options.broker_symbol.split(",")):
        own, is_pair, theirs = (part.strip() for part in entry.rpartition("="))
        if own not in symbols if is_pair else place >= len(symbols):
            raise UserError(
                f"--broker-symbol has {entry!r}, and the run trades {', '.join(symbols)}. Write it "
                f"as {symbols[0]}=ITS_NAME, with commas between several."
            )
        if theirs:
            names[own or symbols[place]] = theirs
    return names


def _chart(summary: Summary, given: dict[str, str], listed: Sequence[str]) -> str:
    """The symbol with most days, since a late history would move the tester's start.

    The EA gives the others this one's ending.
    """
    symbol = max(summary.symbols, key=lambda one: one.test.days).contract.symbol
    with suppress(UserError):
        return given.get(symbol) or match_symbol(symbol, list(listed))
    return symbol


def _inputs(summary: Summary, options: Options) -> Inputs:
    inputs, rules = expert_inputs(deployment_of(summary), options.expert), summary.rules
    inputs |= {"BrokerSymbol": options.broker_symbol, "WithSymbols": options.with_symbols}
    if not rules.max_lots:  # Left at 0, the EA would size for the equity once that had fallen.
        inputs["Deposit"] = float(options.deposit or rules.deposit)
    if (units := options.units_per_lot) is not None:
        if not units > 0 or summary.is_basket or not rules.max_lots:
            raise UserError(
                "--units-per-lot is a number above 0, for a run on one symbol at a fixed size. "
                "Sized by risk, the EA takes each lot from the broker, so leave it out."
            )
        max_lots = rules.max_lots * summary.contract.units_per_lot / units
        inputs |= {"UnitsPerLot": units, "MaxLots": float(f"{max_lots:.8g}")}
    return inputs

"""Which of a run's terms, costs and rules hold on the bars that `evaluate` is given."""

from dataclasses import dataclass

from sacmt5.errors import UserError
from sacmt5.evidence.summary import Summary, SymbolSummary
from sacmt5.history.contract import Contract
from sacmt5.history.load import History
from sacmt5.history.markets import identify
from sacmt5.history.money import rough_rate
from sacmt5.history.symbols import overridden, unnamed_note
from sacmt5.market.costs import SWAP_POINTS, Costs
from sacmt5.market.rules import Rules
from sacmt5.steps.run_folder import CONFIG, Run
from sacmt5.steps.settings import Settings, load_settings

NO_SWAP = dict.fromkeys((*SWAP_POINTS, "swap_percent"))
FORMAT_1_FLOOR_BP = 0.7
BAKED_RULES = ("rollover_guard",)
"""These are inside the ONNX files, and the EA has no input for them."""


@dataclass(frozen=True, kw_only=True)
class Inherited:
    contract: Contract
    costs: Costs
    rules: Rules
    notes: tuple[str, ...]
    """The history's, with one on each choice that was made."""


def inherit(run: Run, symbol: SymbolSummary, history: History, asked: Settings) -> Inherited:
    """The run's own where they fit these bars, with its money in the account's currency."""
    trained, run_costs = run.summary, _costs_of(run, symbol)
    learned, price = symbol.contract, float(history.bars.close[-1])
    account = {}
    if not history.known_contract:
        account = learned.model_dump(include={"account_currency"})
    own = history.contract(history.bars, account | asked.contract)
    same_market = identify(history.symbol).market == identify(learned.symbol).market
    is_the_runs = same_market or not history.named
    notes = history.notes

    # Spreads and swaps are in points, so the run's are wrong for prices with other digits.
    fits = is_the_runs and own.point == learned.point
    if (fits or same_market) and own.trades_weekends and not learned.trades_weekends:
        raise UserError(
            f"These bars have weekends, and the run learned {learned.symbol} without them, so its "
            "EA neither sees nor trades them. Train on these bars, or give bars without weekends."
        )
    if not fits:
        contract, costs = own, Costs(spread_floor_bp=run_costs.spread_floor_bp)
        notes += (
            f"The run learned {learned.symbol} with a point of {learned.point:g}, and these bars "
            f"are {history.symbol} with one of {own.point:g}, so they have their own terms, spread "
            "and swap. If they are the same, pass --symbol, or set the point under [contract].",
        )
    elif history.known_contract:
        has_swap = (own.swap_long_points_per_night, own.swap_long_percent_a_year) != (None, None)
        contract, costs = own, run_costs.model_copy(update=NO_SWAP if has_swap else {})
    else:
        contract, costs = overridden(_repaired(learned), asked.contract, price), run_costs
        if not history.named:
            notes = (
                f"The file's name shows no symbol, so it is taken as the run's, {learned.symbol}. "
                "If not, pass --symbol.",
                *(note for note in notes if note != unnamed_note(history.symbol)),
            )

    rate, old, new = 1.0, learned.account_currency, contract.account_currency
    if new != old:
        by_terms = contract.account_per_quote / _repaired(learned).account_per_quote
        rate = by_terms if fits or same_market else rough_rate(old, to=new)
        notes += (
            f"The run's account is in {old} and this one in {new}, so the run's deposit and "
            f"commission are converted at {rate:.4g}, unless you set them.",
        )
    commission = (symbol.costs.commission_per_lot_per_side or 0) * rate
    if not fits:
        commission = own.commission_per_lot_per_side or commission
    return Inherited(
        contract=contract,
        costs=costs.model_copy(update={"commission_per_lot_per_side": commission}),
        rules=trained.rules.model_copy(update={"deposit": trained.rules.deposit * rate}),
        notes=notes,
    )


def require_baked_rules(trained: Summary, rules: Rules) -> None:
    if not (rules.max_lots or trained.inputs.has_days):
        raise UserError(
            "Release 0.1.0 trained this run, and its models can't be sized by risk. Pass "
            "--max-lots in place of --risk, or train again."
        )
    for name in BAKED_RULES:
        if (own := getattr(trained.rules, name)) != getattr(rules, name):
            raise UserError(
                f"The run was trained with rules.{name} = {str(own).lower()}. That is built into "
                "its models, and its EA trades no other way. Leave the setting out, or train again."
            )


def _costs_of(run: Run, symbol: SymbolSummary) -> Costs:
    """Without release 0.1.0's assumptions, which were too low on all but the major currencies."""
    costs, config = symbol.costs, run.folder / CONFIG
    if symbol.contract.asset_class or not config.is_file():
        return costs
    kept = load_settings(config=config).costs.model_dump(include={*SWAP_POINTS, "spread_floor_bp"})
    if kept["spread_floor_bp"] == FORMAT_1_FLOOR_BP:
        kept["spread_floor_bp"] = None
    return costs.model_copy(update=kept)


def _repaired(contract: Contract) -> Contract:
    """Release 0.1.0 took an index's prices to be in the account's currency: GER40's in dollars."""
    instrument, account = identify(contract.symbol), contract.account_currency
    guessed = "account_per_quote" in contract.assumed and contract.account_per_quote == 1
    if not (guessed and instrument.quote and instrument.base is None):
        return contract
    rate = rough_rate(instrument.quote, to=account)
    return contract.model_copy(update={"account_per_quote": rate})

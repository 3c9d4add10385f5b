"""Dangers that stand beside a verdict, and don't change it."""

from sacmt5.evidence.evaluation import Risk
from sacmt5.evidence.objections import Case, count
from sacmt5.market.rules import Rules
from sacmt5.market.simulated import is_simulated

RARE_SHARPE = 3.0


def account_warnings(risk: Risk, rules: Rules) -> tuple[str, ...]:
    warnings = []
    if risk.wiped_out:
        size = f"{rules.max_lots} lots" if rules.max_lots else f"a risk of {rules.risk_percent:g}%"
        warnings.append(
            f"Without its loss limits, the account would have been wiped out on "
            f"{risk.wiped_out:%Y-%m-%d}: {size} is too much for a deposit of "
            f"{rules.deposit:,.0f}. The figures go on as if it had been topped up."
        )
    if risk.drawdown_halt:
        limits = {"drawdown": rules.max_drawdown_percent, "total loss": rules.max_loss_percent}
        named = " or ".join(f"{percent:g}% {name}" for name, percent in limits.items() if percent)
        warnings.append(
            f"The EA's {named} limit would have halted it for good on "
            f"{risk.drawdown_halt:%Y-%m-%d}."
        )
    if risk.daily_halts:
        warnings.append(
            f"The EA's {rules.daily_loss_percent:g}% daily loss limit would have tripped on "
            f"{count(len(risk.daily_halts), 'day')}, first on {risk.daily_halts[0]:%Y-%m-%d}."
        )
    return tuple(warnings)


def profit_warnings(case: Case) -> tuple[str, ...]:
    """Ways in which a tested profit would not reach the account."""
    warnings, direction_only = [], case.stress["direction_only"]
    if (
        case.shown.deflated_low > 0
        and case.test.sharpe > RARE_SHARPE
        and not is_simulated(case.markets[0].contract.symbol)
    ):
        warnings.append(
            f"Real markets hardly ever give a Sharpe ratio over {RARE_SHARPE:g}. Suspect the "
            "file or the costs until another broker's bars and the tester's real ticks agree."
        )
    if direction_only.net_return <= 0:
        warnings.append(
            f"The wizard EA, which trades the direction only, made "
            f"{direction_only.net_return:+.2%}. The tested profit is the target-position EA's."
        )
    return tuple(warnings) if case.test.net_return > 0 else ()

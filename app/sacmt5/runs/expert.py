"""A run's MQL5 tree, from its summary."""

from pathlib import Path

from sacmt5.evidence.summary import Summary
from sacmt5.export.expert import Deployment, TradedSymbol, write_tree
from sacmt5.export.runtime import Models
from sacmt5.steps.run_folder import TREE


def deployment_of(summary: Summary) -> Deployment:
    is_guarded = summary.rules.rollover_guard
    return Deployment(
        name=summary.name,
        label=summary.label,
        symbols=tuple(
            TradedSymbol(
                contract=one.contract,
                inputs=one.inputs,
                sizes=() if summary.rules.max_lots else one.sizes,
                rate_path=one.rate_path,
                tested_steps=one.tested_steps
                or one.contract.whole_steps(summary.rules.max_lots or 0),
            )
            for one in summary.symbols
        ),
        clock=summary.clock,
        guarded_hours=summary.guarded_hours if is_guarded else (),
        later_guards=summary.later_guards if is_guarded else (),
        rules=summary.rules,
        verdict=summary.verdict,
        simulated=summary.simulated,
        learned_until=summary.learned.last,
        tested_drawdown=summary.test.max_drawdown,
    )


def write_expert(folder: Path, summary: Summary, models: Models) -> None:
    write_tree(folder / TREE, deployment_of(summary), models)

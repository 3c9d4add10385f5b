"""Reports of known policies, with no training."""

import numpy as np

from sacmt5.evidence.judge import judge
from sacmt5.evidence.learning import Learning, PolicyTable
from sacmt5.evidence.summary import Period, Summary
from sacmt5.export.runtime import ROLES, Port, Signature
from sacmt5.report.write import write_report

CURVES = "critic_loss actor_loss q1 q2 temperature entropy reward entropy_bonus validation_sharpe"
LEARNING = Learning(
    updates=[100, 200, 300],
    curves={name: [0.3, 0.2, 0.25] for name in CURVES.split()},
    input_importance={"move_8h": 0.7, "hour": 0.3},
    tables=[PolicyTable(title="Q", columns=["Buy", "Sell"], rows=["Up"], numbers=[[0.25, -0.5]])],
)


def summary_of(evidence, **changes):
    market, port = evidence.backtest.market, Port(name="row", shape=(1, 1447), type="tensor(float)")
    time = market.bars.time

    def period(bars):
        first, last = time[np.clip([bars.start, bars.stop - 1], 0, None)].tolist()
        return Period(first=first, last=last, bars=len(bars))

    about = {
        "name": "EURUSD_0000abcd",
        "simulated": False,
        "learned": period(evidence.backtest.learn),
        "tested": period(evidence.backtest.test),
        "clock": market.clock,
        "contract": market.contract,
        "costs": market.costs,
        "rules": market.rules,
        "notes": (),
        "models": dict.fromkeys(ROLES, Signature(input=port, output=port)),
        "models_sha256": "0",
        "bars_sha256": "0",
        "versions": {"sacmt5": "0"},
    }
    return Summary(**dict(evidence.judgement) | about | changes)


def write_run(folder, backtest, learning=LEARNING, **changes):
    evidence = judge(backtest)
    summary = summary_of(evidence, **changes)
    write_report(folder, summary, evidence, learning, run=folder, bars=None)
    (folder / "summary.json").write_text(summary.model_dump_json(), "utf-8")
    return summary

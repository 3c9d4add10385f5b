"""The committed run. Every later release must open it, whole."""

import re
from pathlib import Path

import numpy as np

from sacmt5.export.probes import probe_rows
from sacmt5.runs.expert import write_expert
from sacmt5.runs.weights import read_weights
from sacmt5.steps.evaluate import evaluate
from sacmt5.steps.run_folder import CONFIG, TREE, open_run
from sacmt5.steps.settings import load_settings

REFERENCE = Path(__file__).parents[1] / "models" / "reference"


def test_its_summary_settings_weights_and_models_open_and_agree(trained_bars_file, tmp_path):
    run = open_run(REFERENCE)
    rows = probe_rows(run.summary.inputs)
    assert run.summary.verdict == "no-edge"
    assert load_settings(config=REFERENCE / CONFIG).rules == run.summary.rules
    _, q1, _ = read_weights(run).answers(rows)
    critic1 = run.models().critic1
    np.testing.assert_allclose([critic1(row[None]) for row in rows], q1, atol=1e-3)
    again = evaluate(REFERENCE, trained_bars_file, tmp_path, from_date="2016-10-01")
    assert again.summary.test.trades > 100


def test_its_tree_is_in_step_with_the_sources(tmp_path):
    def sources(folder):
        return {
            path.relative_to(folder): path.read_text("utf-8") for path in folder.rglob("*.mq[5h]")
        }

    def without_answers(texts):  # The self-test's last digits depend on the processor.
        answers = re.compile(r"const double self_test\[\] = \{.*?\};", re.DOTALL)
        return {path: answers.sub("", text) for path, text in texts.items()}

    run = open_run(REFERENCE)
    write_expert(tmp_path, run.summary, run.models())
    fresh, kept = sources(tmp_path / TREE), sources(REFERENCE / TREE)
    assert without_answers(fresh) == without_answers(kept), "Run: sacmt5 export models/reference"

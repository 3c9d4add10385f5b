"""A run's `weights.npz`."""

from pathlib import Path

import numpy as np

from sacmt5.agent.agent import Agent
from sacmt5.agent.own import OwnPolicy
from sacmt5.agent.storage import from_arrays, to_arrays
from sacmt5.errors import UserError
from sacmt5.export.convert import dated_probes
from sacmt5.inputs.spec import Singles
from sacmt5.steps.run_folder import WEIGHTS, Run


def write_weights(folder: Path, run_name: str, agent: Agent | OwnPolicy) -> None:
    """With some rows and their answers, by which a later release can tell that it agrees."""
    rows = dated_probes(agent)[::36]
    arrays = to_arrays(agent) | {"check_rows": rows, "check_answers": _answers(agent, rows)}
    np.savez_compressed(folder / WEIGHTS, allow_pickle=False, run_name=run_name, **arrays)


def read_weights(run: Run) -> Agent | OwnPolicy:
    path = run.folder / WEIGHTS
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        np.testing.assert_equal(str(arrays["run_name"]), run.summary.name)
        agent = from_arrays(arrays)
        answers = _answers(agent, arrays["check_rows"])
        np.testing.assert_allclose(
            answers, arrays["check_answers"], atol=1e-3, rtol=1e-3, equal_nan=False
        )
    except Exception as error:  # zipfile, zlib, NumPy, Keras and TensorFlow each have their own.
        raise UserError(
            f"{path} is missing, damaged or another run's: it isn't the policy that was tested. "
            "Restore it from a copy, or train again."
        ) from error
    return agent


def _answers(agent: Agent | OwnPolicy, rows: Singles) -> Singles:
    return np.concatenate(agent.answers(rows), axis=1)[:, 1:]  # All but the rounded.

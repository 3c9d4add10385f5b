import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from sacmt5.errors import UserError
from sacmt5.export import checks
from sacmt5.export.convert import references
from sacmt5.export.probes import probe_rows
from sacmt5.export.runtime import ROLES, Model
from sacmt5.history.timeframes import H1
from sacmt5.inputs.spec import InputSpec
from sacmt5.runs import experiment
from sacmt5.runs.weights import read_weights
from sacmt5.steps.export import export_run
from sacmt5.steps.run_folder import TREE, WEIGHTS, Run, open_run
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train
from tests.export.processors import on_another_processor

SPEC = InputSpec.of(H1)
ROWS = probe_rows(SPEC)
ACTOR_ROWS = ROWS[:, : SPEC.row_size]


def test_each_file_is_old_enough_static_and_float32(trained_run):
    sizes = {"actor": (3012, 3), "critic1": (3013, 1), "critic2": (3013, 1)}
    for role, model in trained_run.models().by_role().items():
        proto, signature = onnx.load_from_string(model.content), trained_run.summary.models[role]
        assert proto.ir_version == 8
        assert [(opset.domain, opset.version) for opset in proto.opset_import] == [("", 13)]
        assert (signature.input.shape, signature.output.shape) == tuple((1, n) for n in sizes[role])
        assert signature.input.type == signature.output.type == "tensor(float)"


@pytest.fixture(scope="module")
def answers(trained_run):
    return references(read_weights(trained_run))


def test_the_files_give_keras_answers_from_raw_rows(trained_run, answers):
    for role, model in trained_run.models().by_role().items():
        found = [model(one[None]) for one in answers[role].rows]
        np.testing.assert_allclose(found, answers[role].answers, atol=1e-3)
    assert not np.allclose(answers["critic1"].answers, answers["critic2"].answers)


def test_the_target_is_whole_steps_repeatable_and_still_at_rollover(trained_run):
    actor = trained_run.models().actor
    first, second = (np.array([actor(one[None])[0] for one in ACTOR_ROWS]) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    steps, held = first * ROWS[:, SPEC.places.allowed.start], ROWS[:, SPEC.places.held.start]
    np.testing.assert_allclose(steps, steps.round(), atol=1e-4)
    rollover = ROWS[:, SPEC.places.now.start] < 2
    assert np.abs(first).max() <= 1
    assert (steps.round() == held)[rollover].all()
    assert (steps.round() != held)[~rollover].any()


def dynamic(graph):
    graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"


def random(graph):
    next(node for node in graph.node if node.op_type == "Tanh").op_type = "RandomNormalLike"


def dangling(graph):
    graph.node[-1].input[0] = "nothing"


@pytest.mark.parametrize(
    ("spoil", "fault"), [(dynamic, "fixed shape"), (random, "allow-list"), (dangling, "checker")]
)
def test_an_unportable_model_is_refused(trained_run, spoil, fault):
    proto = onnx.load_from_string(trained_run.models().actor.content)
    spoil(proto.graph)
    with pytest.raises(UserError, match=fault):
        checks.require_portable(proto)


def with_constants(model, change):
    proto = onnx.load_from_string(model.content)
    for tensor in proto.graph.initializer:
        changed = change(numpy_helper.to_array(tensor))
        tensor.CopyFrom(numpy_helper.from_array(changed, tensor.name))
    return Model(proto.SerializeToString())


@pytest.mark.parametrize("role", ROLES)
def test_a_sound_model_passes_on_a_processor_that_rounds_otherwise(trained_run, answers, role):
    model = on_another_processor(trained_run.models().by_role()[role], seed=0)
    assert 0 < checks.strain(role, model, answers[role]) < 0.5


@pytest.mark.parametrize("factor", [1.001, np.nan])
def test_a_model_whose_weights_are_slightly_wrong_is_refused(trained_run, answers, factor):
    def spoilt(array):
        return array * np.float32(factor) if array.ndim == 3 and array.dtype.kind == "f" else array

    with pytest.raises(UserError, match="ONNX and Keras differ"):
        checks.require_agreement(
            "actor", with_constants(trained_run.models().actor, spoilt), answers["actor"]
        )


@pytest.mark.parametrize(
    ("column", "rows", "by"), [(1, 4, 2e-3), (0, 4, 0.03), (0, np.s_[:40], 0.01)]
)
def test_a_model_that_is_wrong_on_some_rows_is_refused(trained_run, answers, column, rows, by):
    wrong = answers["actor"]._replace(answers=answers["actor"].answers.copy())
    wrong.answers[rows, column] += by
    with pytest.raises(UserError, match="ONNX and Keras differ"):
        checks.require_agreement("actor", trained_run.models().actor, wrong)


def test_a_failed_export_loses_no_training(trained_bars_file, tmp_path, monkeypatch):
    settings, stages = load_settings("quick", seed=77), []
    with monkeypatch.context() as patch:
        patch.setattr(checks, "OPERATORS", frozenset())
        with pytest.raises(UserError, match=r"not exported.*The training is saved"):
            train(trained_bars_file, tmp_path, settings)
    monkeypatch.setattr(experiment, "PACKAGES", ("sacmt5",))  # As after installing other releases.
    train(trained_bars_file, tmp_path, settings, progress=lambda stage, *_: stages.append(stage))
    assert "Exporting to ONNX" in stages and "Learning" not in stages


def test_export_writes_the_same_tree_again_from_the_weights(trained_run, tmp_path):
    def contents(folder):
        paths = (path for path in (folder / TREE).rglob("*") if path.is_file())
        return {path.relative_to(folder): path.read_bytes() for path in paths}

    copy = shutil.copytree(trained_run.folder, tmp_path / "run")
    shutil.rmtree(copy / TREE)
    with pytest.raises(UserError, match="sacmt5 export"):
        open_run(copy).models()
    (copy / TREE).mkdir()
    (copy / TREE / "EURUSD_H1_D1_actor.onnx").write_bytes(b"from other versions")
    assert export_run(copy).summary == trained_run.summary
    assert contents(copy) == contents(trained_run.folder)


@pytest.mark.parametrize("change", [{"size": 0.01}, {"run_name": "EURUSD_0000"}])
def test_weights_that_give_another_policy_are_refused(trained_run, tmp_path, change):
    with np.load(trained_run.folder / WEIGHTS) as stored:
        np.savez(tmp_path / WEIGHTS, **dict(stored) | change)
    with pytest.raises(UserError, match="damaged"):
        read_weights(Run(tmp_path, trained_run.summary))

import numpy as np
import onnx
import pytest

from sacmt5.errors import UserError
from sacmt5.export.user_model import MOST_BYTES, MOST_NODES, UserModel
from tests.export.user_models import linear_model, user_model

ROWS = np.array([[0.1, 0.2, 0.3], [2, 2, 2], [-3, 0, -3]], np.float32)
MEAN = "y = ReduceMean <axes = [1]> (x)"


def read(model, tmp_path):
    path = tmp_path / "mine.onnx"
    path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return UserModel.read(path)


@pytest.mark.parametrize(
    "model",
    [
        user_model(MEAN),
        user_model(MEAN, opset=11),
        user_model("a = Constant <value = int64[1] {1}> () y = ReduceMean(x, a)", opset=20),
        user_model(MEAN, "float[N, 3] x", "float[N, 1] y"),
        user_model("y = ReduceMean <keepdims = 0> (x)", "float[3] x", "float y"),
        user_model(f"{MEAN} z = Cast <to = 11> (y)", outputs="double[1, 1] z"),
        user_model(f"{MEAN} z = RandomNormalLike(y)", outputs="float[1, 1] y, float[1, 1] z"),
    ],
)
def test_any_usual_form_gives_its_first_output_as_a_position(model, tmp_path):
    found = read(model, tmp_path)
    assert found.observation_size == 3
    assert found.positions(ROWS)[:, 0] == pytest.approx([0.2, 1, -1])
    assert (found.proto.ir_version, found.proto.opset_import[0].version) == (8, 17)


def test_an_answer_that_is_not_finite_is_never_taken_for_a_full_position(tmp_path):
    model = read(linear_model(np.array([1, 0, 0]), "z = MatMul(x, w) y = Log(z)"), tmp_path)
    rows = np.array([[1, 0, 0], [0, 0, 0], [-1, 0, 0]], np.float32)
    np.testing.assert_equal(model.positions(rows)[:, 0], [0, np.nan, np.nan])


def with_weights_outside():
    model = linear_model(np.ones(3))
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "mine.onnx.data")
    return model


def long_chain():
    steps = " ".join(f"v{n + 1} = Neg(v{n})" for n in range(MOST_NODES))
    return user_model(f"v0 = ReduceMean <axes = [1]> (x) {steps} y = Neg(v{MOST_NODES})")


HUGE = "s = Constant <value = int64[2] {1000000000, 3}> () e = Expand(x, s) y = ReduceMean(e)"
OPEN = """m = ReduceMean <axes = [1], keepdims = 0> (x) s = Cast <to = 7> (m)
    e = ConstantOfShape(s) y = ReduceMean <keepdims = 0> (e)"""
FAULTS = {
    "is not an ONNX model": b"PK\x03\x04 a zip of weights",
    "is not an ONNX model, or is cut short": user_model(MEAN).SerializeToString()[:40],
    "is not an ONNX model,": b"",
    "may have 16,777,216": bytes(MOST_BYTES + 1),
    "over 2,000 operations": long_chain(),
    "external_data=False": with_weights_outside(),
    "deterministic policy": user_model("z = RandomNormalLike(x) y = ReduceMean(z)"),
    "uses com.microsoft.Gelu": user_model("z = com.microsoft.Gelu(x) y = ReduceMean(z)"),
    "uses Gelu.*opset_version=17": user_model("z = Gelu(x) y = ReduceMean(z)", opset=20),
    "has opset 7": user_model(MEAN, opset=7),
    "has opset 99": user_model(MEAN, opset=99),
    "has 2 inputs": user_model(MEAN, "float[1, 3] x, float[1, 3] state"),
    "takes DOUBLE, 1x3": user_model(MEAN, "double[1, 3] x"),
    "takes FLOAT, 8x3": user_model(MEAN, "float[8, 3] x"),
    "takes FLOAT, 1xN": user_model(MEAN, "float[1, N] x"),
    "gives 3 numbers": user_model("y = Tanh(x)"),
    "works out 3,000,000,": user_model(HUGE),
    "ConstantOfShape whose size depends": user_model(OPEN, outputs="float y"),
    "is not a valid model": user_model("y = MatMul(x, x)"),
    "is not a valid model ": user_model("y = Neg(nothing)"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_an_unfit_file_is_refused_with_its_fault(message, tmp_path):
    with pytest.raises(UserError, match=f"mine.onnx .*{message}"):
        read(FAULTS[message], tmp_path)

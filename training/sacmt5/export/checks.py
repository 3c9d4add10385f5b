"""What a converted model must pass before it is written anywhere."""

from typing import NamedTuple

import numpy as np
import onnx

from sacmt5.errors import UserError
from sacmt5.export.probes import ALLOWED_STEPS
from sacmt5.export.runtime import Model
from sacmt5.inputs.spec import Singles
from sacmt5.market.bands import EDGE_STEPS

OPSET, IR_VERSION = 13, 8
TYPICAL_TOLERANCE, ROW_TOLERANCE = 1e-5, 1e-4
"""For the median row and for every row. Absolute up to 1, and relative above it."""
MOST_ROUNDING_FLIPS = 0.02
"""The share of rows whose target may fall on the other side of a rounding."""

OPERATORS = frozenset(
    """Abs Add And Cast Clip Concat CumSum Div Exp Gather Gemm Greater GreaterOrEqual Identity Less
    Log MatMul Max Min Mul Neg Not Or Pow ReduceMax ReduceMean ReduceMin ReduceSum Relu Reshape
    Round Sign Slice Softplus Split Sqrt Squeeze Sub Tanh Transpose Unsqueeze Where""".split()  # noqa: SIM905
)
"""Long-standing and deterministic. Nothing random, and no control flow."""


class ExportError(UserError):
    def __init__(self, role: str, fault: str) -> None:
        super().__init__(
            f"The {role} was not exported: {fault}. If `sacmt5 doctor` finds untested releases, "
            "install the tested ones. If not, this is a fault in sacmt5: please report it."
        )


def require_portable(model: onnx.ModelProto) -> None:
    graph = model.graph
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise ExportError(graph.name, f"the ONNX checker refused it ({error})") from error
    if unknown := {node.op_type for node in graph.node} - OPERATORS:
        raise ExportError(
            graph.name, f"it uses {', '.join(sorted(unknown))}, not on the allow-list"
        )
    for port in (*graph.input, *graph.output):
        tensor = port.type.tensor_type
        static = tensor.shape.dim and all(dim.dim_value > 0 for dim in tensor.shape.dim)
        if not static or tensor.elem_type != onnx.TensorProto.FLOAT:
            raise ExportError(graph.name, f"{port.name} is not float32 with a fixed shape")


class Reference(NamedTuple):
    """Keras's answers to some rows."""

    rows: Singles
    answers: Singles
    play: Singles
    """How far each answer moves when the highs and lows move by their last bit.

    Processors add the window's ranges in different orders. After a gap, the volatility trend and
    the screen's steep shapes magnify that last bit some 500 times, in a model that is sound.
    """


def strain(role: str, model: Model, reference: Reference) -> float:
    """The largest difference from Keras, as a share of what is allowed."""
    rows, expected, play = reference
    error = np.abs(np.stack([model(row[None]) for row in rows]) - expected)
    scale = np.maximum(1, np.abs(expected))
    limit = ROW_TOLERANCE * scale + play
    if role == "actor" and np.mean(error[:, 0] > limit[:, 0]) <= MOST_ROUNDING_FLIPS:
        limit[:, 0] += 1 / ALLOWED_STEPS + 1 / EDGE_STEPS
        error[:, 0] = np.where(error[:, 0] <= limit[:, 0], 0, error[:, 0])
    typical = np.median(error / scale, axis=0) / TYPICAL_TOLERANCE
    return float(np.max([(error / limit).max(), typical.max()]))


def require_agreement(role: str, model: Model, reference: Reference) -> None:
    if not (found := strain(role, model, reference)) <= 1:
        raise ExportError(
            role, f"ONNX and Keras differ by {found:.2g} times what rounding explains"
        )

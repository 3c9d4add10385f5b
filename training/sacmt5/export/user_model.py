"""A user's ONNX file: checked, and put in a form that can be set into our own graph.

It is only data. Its operators come from an allow-list, and every tensor's size is known before
anything runs.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from sacmt5.errors import UserError
from sacmt5.export.checks import IR_VERSION, OPERATORS
from sacmt5.export.runtime import NOT_FINITE_ADVICE, Model
from sacmt5.inputs.spec import Singles

MOST_BYTES, MOST_NODES, MOST_NUMBERS = 16 * 2**20, 2000, 8_000_000
OLDEST_OPSET, TERMINAL_OPSET = 9, 17
"""Every terminal with ONNX reads the latter, in which our own operators mean what they did."""
USER_OPERATORS = OPERATORS | frozenset(
    """ArgMax ArgMin AveragePool BatchNormalization Ceil Celu Constant ConstantOfShape Conv Cos Elu
    Equal Erf Expand Flatten Floor HardSigmoid HardSwish LayerNormalization LeakyRelu LessOrEqual
    LogSoftmax MaxPool Mean PRelu Reciprocal ReduceL2 ReduceProd Selu Shape Sigmoid Sin Softmax
    Softsign Sum""".split()  # noqa: SIM905
)
OBSERVATION, POSITION = "observation", "position"
ONNX_DOMAINS = ("", "ai.onnx")


class UnfitError(Exception):
    """What is wrong with a model, and the fix, as they follow the file's name."""


@dataclass(frozen=True, eq=False)
class UserModel:
    content: bytes
    """The file as it was given."""
    proto: onnx.ModelProto
    """From `observation` (1, n) to `position` (1, 1), in -1..1, or NaN where it wasn't finite."""
    metadata: dict[str, str]

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise UserError(f"There is no model file {path}. Check the path.")
        try:
            if (size := path.stat().st_size) > MOST_BYTES:
                raise UnfitError(
                    f"has {size:,} bytes, and a policy may have {MOST_BYTES:,}. Export the actor "
                    "alone, or a smaller one"
                )
            return cls.of(path.read_bytes())
        except UnfitError as fault:
            raise UserError(f"{path} {fault}.") from fault

    @classmethod
    def of(cls, content: bytes) -> Self:
        given = _parsed(content)
        metadata = {entry.key: entry.value for entry in given.metadata_props}
        model = _first_output_alone(given)
        _require_plain(model)
        _fix_input_shape(model.graph)
        try:
            onnx.checker.check_model(model)
            _require_small(onnx.shape_inference.infer_shapes(model, True, True, data_prop=True))
            made = cls(content, _with_our_ports(_in_terminal_opset(model)), metadata)
            made.positions(np.zeros((1, made.observation_size), np.float32))
        except UnfitError:
            raise
        except Exception as error:  # onnx and onnxruntime have a dozen, with no common base.
            cause = " ".join(str(error).split())[:300]
            raise UnfitError(f"is not a valid model ({cause}). Export it again") from error
        return made

    @property
    def observation_size(self) -> int:
        return int(self.proto.graph.input[0].type.tensor_type.shape.dim[1].dim_value)

    def positions(self, observations: Singles) -> Singles:
        """Shape (rows, 1). A row at a time, as the EA asks."""
        return np.stack([self._model(observation[None]) for observation in observations])

    def require_finite(self, observations: Singles) -> None:
        if count := np.isnan(self.positions(observations)).sum():
            raise UserError(
                f"The model answers NaN or infinity to {count} of {len(observations)} trial "
                f"observations. {NOT_FINITE_ADVICE}"
            )

    @cached_property
    def _model(self) -> Model:
        return Model(self.proto.SerializeToString())


def _parsed(content: bytes) -> onnx.ModelProto:
    try:
        model: onnx.ModelProto = onnx.ModelProto.FromString(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.output or not model.opset_import:
        raise UnfitError(
            "is not an ONNX model, or is cut short. Export the policy to ONNX: docs/policies.md "
            "shows how"
        )
    return model


def _first_output_alone(model: onnx.ModelProto) -> onnx.ModelProto:
    """An actor often comes with its value and its log probability, and no EA needs those."""
    graph, nodes = model.graph, list[onnx.NodeProto]()
    needed = {graph.output[0].name}
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            nodes.insert(0, node)
            needed.update(filter(None, node.input))
            if len(nodes) > MOST_NODES:
                raise UnfitError(f"has over {MOST_NODES:,} operations. Export a smaller model")
    weights = {tensor.name: tensor for tensor in graph.initializer}
    inputs = [port for port in graph.input if port.name not in weights]
    kept = [tensor for name, tensor in weights.items() if name in needed]
    result = onnx.ValueInfoProto(name=graph.output[0].name, type=graph.output[0].type)
    return helper.make_model(
        helper.make_graph(nodes, "policy", inputs, [result], kept),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", _opset(model))],
    )


def _opset(model: onnx.ModelProto) -> int:
    return max((one.version for one in model.opset_import if one.domain in ONNX_DOMAINS), default=0)


def _require_plain(model: onnx.ModelProto) -> None:
    graph = model.graph
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    tensors = [*graph.initializer, *(attribute.t for attribute in attributes)]
    if any(one.external_data or one.data_location == TensorProto.EXTERNAL for one in tensors):
        raise UnfitError(
            "keeps its weights in another file, and an EA embeds only one. Export it whole: "
            "torch.onnx.export takes external_data=False"
        )
    used = {
        node.op_type if node.domain in ONNX_DOMAINS else f"{node.domain}.{node.op_type}"
        for node in graph.node
    }
    if unknown := sorted(used - USER_OPERATORS):
        advice = "docs/policies.md lists the operators that it may use"
        if any(name.startswith(("Random", "Bernoulli", "Multinomial")) for name in unknown):
            advice = "Export the deterministic policy, since the EA must repeat the test"
        elif _opset(model) > TERMINAL_OPSET:
            advice = f"Export it with opset_version={TERMINAL_OPSET}. {advice}"
        raise UnfitError(f"uses {', '.join(unknown[:5])[:200]}, which a policy can't. {advice}")
    if not OLDEST_OPSET <= _opset(model) <= onnx.defs.onnx_opset_version():
        raise _wrong_opset(model)


def _wrong_opset(model: onnx.ModelProto) -> UnfitError:
    return UnfitError(
        f"has opset {_opset(model)}, and can't be converted to {TERMINAL_OPSET}, which the "
        f"terminal reads. Export it with opset_version={TERMINAL_OPSET}"
    )


def _fix_input_shape(graph: onnx.GraphProto) -> None:
    """An open number of rows becomes one."""
    if len(graph.input) != 1:
        raise UnfitError(
            f"has {len(graph.input)} inputs, and a policy has one: the observation. Export it "
            "without any state or noise"
        )
    tensor = graph.input[0].type.tensor_type
    *rows, size = [dim.dim_value for dim in tensor.shape.dim] or [0]
    if tensor.elem_type != TensorProto.FLOAT or size < 1 or rows not in ([], [0], [1], [-1]):
        raise UnfitError(
            f"takes {helper.printable_type(graph.input[0].type)[:200]}, and an observation is one "
            "row of float32. Export it with an input of shape (1, *env.observation_space.shape)"
        )
    if rows:
        tensor.shape.dim[0].dim_value = 1
    for dim in graph.output[0].type.tensor_type.shape.dim:
        dim.Clear()  # It is worked out, and not taken on trust.


def _require_small(model: onnx.ModelProto) -> None:
    graph = model.graph
    ports = (*graph.input, *graph.value_info, *graph.output)
    sizes = {port.name: _size(port.type.tensor_type) for port in ports}
    for node in graph.node:
        if any(sizes.get(name) is None for name in node.output if name):
            raise UnfitError(
                f"has a {node.op_type} whose size depends on the data. Export it with fixed shapes"
            )
    if (numbers := sum(size or 0 for size in sizes.values())) > MOST_NUMBERS:
        raise UnfitError(
            f"works out {numbers:,} numbers for each bar, and a policy may have {MOST_NUMBERS:,}. "
            "Export a smaller model"
        )
    if (answers := sizes[graph.output[0].name]) != 1:
        raise UnfitError(
            f"gives {answers} numbers in its first output, and a policy gives one: the position "
            "wanted, -1..1. Export a model that ends in that"
        )


def _size(tensor: onnx.TypeProto.Tensor) -> int | None:
    dims = tensor.shape.dim
    known = all(dim.HasField("dim_value") and dim.dim_value >= 0 for dim in dims)
    return math.prod(dim.dim_value for dim in dims) if known and tensor.HasField("shape") else None


def _in_terminal_opset(model: onnx.ModelProto) -> onnx.ModelProto:
    try:
        converted = onnx.version_converter.convert_version(model, TERMINAL_OPSET)
        onnx.checker.check_model(converted)
    except (RuntimeError, onnx.version_converter.ConvertError, onnx.checker.ValidationError) as e:
        raise _wrong_opset(model) from e
    return converted


def _with_our_ports(model: onnx.ModelProto) -> onnx.ModelProto:
    graph = onnx.compose.add_prefix_graph(model.graph, "user/")
    [source], [result] = graph.input, graph.output
    shape = [dim.dim_value for dim in source.type.tensor_type.shape.dim]
    constants: dict[str, NDArray[Any]] = {
        "given_shape": np.array(shape, np.int64),
        "one_by_one": np.array([1, 1], np.int64),
        "short": np.array(-1, np.float32),
        "long": np.array(1, np.float32),
    }
    nodes = [
        helper.make_node("Reshape", [OBSERVATION, "given_shape"], [source.name]),
        *graph.node,
        helper.make_node("Cast", [result.name], ["single"], to=TensorProto.FLOAT),
        helper.make_node("Reshape", ["single", "one_by_one"], ["wanted"]),
        helper.make_node("Clip", ["wanted", "short", "long"], ["clipped"]),
        # A clip alone would turn an infinity, and on some processors NaN, into a full position.
        helper.make_node("Sub", ["wanted", "wanted"], ["zero_if_finite"]),
        helper.make_node("Add", ["clipped", "zero_if_finite"], [POSITION]),
    ]
    for index, node in enumerate(nodes):
        node.name, node.domain = f"u{index}", ""
        # An exporter notes its user's source lines and paths there.
        node.ClearField("doc_string")
        node.ClearField("metadata_props")
    weights = [*graph.initializer, *(numpy_helper.from_array(x, n) for n, x in constants.items())]
    first, last = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, size])
        for name, size in ((OBSERVATION, shape[-1]), (POSITION, 1))
    )
    return helper.make_model(
        helper.make_graph(nodes, "policy", [first], [last], weights),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", TERMINAL_OPSET)],
    )

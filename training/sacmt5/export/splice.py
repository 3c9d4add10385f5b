"""Set a user's model between our observation and our wrapper, as one actor."""

import onnx
from onnx import helper

from sacmt5.export.checks import IR_VERSION
from sacmt5.export.user_model import OBSERVATION, POSITION, TERMINAL_OPSET, UserModel


def spliced(
    observer: onnx.ModelProto, user: UserModel, wrapper: onnx.ModelProto
) -> onnx.ModelProto:
    """row -> observer -> user -> wrapper, which takes the row with the position after it."""
    before = onnx.compose.add_prefix_graph(observer.graph, "before/", rename_inputs=False)
    after = onnx.compose.add_prefix_graph(wrapper.graph, "after/", rename_outputs=False)
    [row], [seen], [row_and_position] = before.input, before.output, after.input
    nodes = [
        *before.node,
        helper.make_node("Identity", [seen.name], [OBSERVATION], "observe"),
        *user.proto.graph.node,
        helper.make_node("Concat", [row.name, POSITION], [row_and_position.name], "join", axis=1),
        *after.node,
    ]
    weights = [*before.initializer, *user.proto.graph.initializer, *after.initializer]
    return helper.make_model(
        helper.make_graph(nodes, "actor", [row], after.output, weights),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", TERMINAL_OPSET)],
        producer_name="sacmt5",
    )

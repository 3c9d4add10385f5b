"""Keras to ONNX, in a form that every MetaTrader 5 build with ONNX can load."""

import copy
import logging
from typing import Any, NamedTuple

import numpy as np
import onnx

from sacmt5.agent.agent import Agent
from sacmt5.agent.own import Imported, OwnPolicy
from sacmt5.backend import tf
from sacmt5.export.checks import IR_VERSION, OPSET, Reference, require_agreement, require_portable
from sacmt5.export.probes import nudged, probe_rows
from sacmt5.export.runtime import Model, Models
from sacmt5.export.splice import spliced
from sacmt5.export.stages import FOLD_DAYS, PLAN
from sacmt5.export.user_model import UserModel
from sacmt5.inputs.spec import DAY, EPOCH, SYMBOL, Singles

# isort: split
import tf2onnx  # After the backend, which starts TensorFlow quietly.
from tf2onnx import optimizer

logging.getLogger("tf2onnx").setLevel(logging.ERROR)

NUDGES, KINDS_OF_PROBE = 3, 4
OPTIMIZERS = {
    "merge_duplication": optimizer.MergeDuplicatedNodesOptimizer,
    "fold_constants": optimizer.ConstFoldOptimizer,
    "remove_identity": optimizer.IdentityOptimizer,
    "remove_back_to_back": optimizer.BackToBackOptimizer,
}
"""Not the one for transposes: it turns each field of a window into a slow, strided slice."""
PolicyGraph = Agent | OwnPolicy


class Output(NamedTuple):
    """One of those that a policy's `answer` gives."""

    role: str
    name: str
    takes_position: bool


AGENT = (
    Output("actor", "target_mean_log_std", False),
    Output("critic1", "q", True),
    Output("critic2", "q", True),
)
ACTOR_ALONE = (Output("actor", "target_unrounded", False),)
AROUND_A_MODEL = (Output("actor", "target_unrounded", True), Output("observer", "seen", False))


def export_models(policy: PolicyGraph) -> Models:
    """The outputs share their features, so one graph is converted and each is cut out of it."""
    whole, kept_names, properties = _converted(policy)
    expected, protos = references(policy), []
    for index, (role, name, takes_position) in enumerate(_outputs(policy)):
        graph = copy.deepcopy(whole.graph)
        _shape_as_one(graph.input[0], expected[role].rows)
        _shape_as_one(graph.output[index], expected[role].answers)
        ports = "row_and_position" if takes_position else "row", name
        protos.append(_cut_out(graph, graph.output[index], role, ports, kept_names))
        onnx.helper.set_model_props(protos[-1], properties)
        require_portable(protos[-1])
        require_agreement(role, Model(protos[-1].SerializeToString()), expected[role])
    if isinstance(policy, Imported):
        wrapper, observer = protos
        user = UserModel.of(policy.content)
        user.require_finite(expected["observer"].answers)
        protos = [spliced(observer, user, wrapper)]
    return Models(*(Model(proto.SerializeToString()) for proto in protos))


def _converted(policy: PolicyGraph) -> tuple[onnx.ModelProto, dict[str, str], dict[str, str]]:
    """Also the tensors' names and the properties by which `stages` can run it quickly."""
    is_agent = isinstance(policy, Agent)
    is_band = policy.kind_name == "band" if isinstance(policy, Agent) else policy.kind != "model"
    answer = policy.answer_and_plan if is_band else policy.answer
    # A user's feature may jump, so a batch's other rounding could change it by more than a bit.
    takes_batches = is_agent and is_band and not policy.inputs.features
    signature = [tf.TensorSpec((None if takes_batches else 1, policy.inputs.row_size + 1))]
    whole = _to_onnx(tf.function(lambda rows: answer(rows), signature, autograph=False))
    return (
        whole,
        {whole.graph.output[-1].name: PLAN} if is_band else {},
        {FOLD_DAYS: " ".join(map(str, policy.first_days))} if takes_batches else {},
    )


def _to_onnx(function: Any) -> onnx.ModelProto:
    """`from_function`'s steps, without the copy of the graph that it makes before each pass."""
    traced = function.get_concrete_function()
    inputs, outputs = ([tensor.name for tensor in ends] for ends in (traced.inputs, traced.outputs))
    frozen = tf2onnx.tf_loader.from_function(traced, inputs, outputs)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(frozen, name="")
        converted = tf2onnx.tfonnx.process_tf_graph(
            graph,
            input_names=inputs,
            output_names=outputs,
            opset=OPSET,
            custom_op_handlers={"SelectV2": (_keep, ["Where"])},
        )
    model: onnx.ModelProto = optimizer.optimize_graph(
        converted, catch_errors=False, optimizers=OPTIMIZERS
    ).make_model("")
    return model


def _keep(graph: Any, node: Any, name: str, arguments: Any) -> Any:
    """Only renamed. tf2onnx would make six nodes of a Where, and each takes a decision's time."""
    return node


def _shape_as_one(port: onnx.ValueInfoProto, examples: Singles) -> None:
    rows, columns = port.type.tensor_type.shape.dim
    rows.dim_value, columns.dim_value = 1, examples.shape[1]


def _outputs(policy: PolicyGraph) -> tuple[Output, ...]:
    if isinstance(policy, Agent):
        return AGENT
    return AROUND_A_MODEL if isinstance(policy, Imported) else ACTOR_ALONE


def dated_probes(agent: PolicyGraph) -> Singles:
    """They take turns on each fold's first day and the day before it, and among the symbols."""
    rows = probe_rows(agent.inputs)
    now, turn = agent.inputs.split(rows).now, np.arange(len(rows)) // KINDS_OF_PROBE
    if days := [(day - EPOCH).days - back for day in agent.first_days for back in (1, 0)]:
        turn %= len(days)
        now[:, DAY], turn = np.take(days, turn), (turn + 1) // 2
    if agent.symbols > 1:
        now[:, SYMBOL] = -turn % agent.symbols
    return rows


def references(agent: PolicyGraph) -> dict[str, Reference]:
    spec, rows, found = agent.inputs, dated_probes(agent), {}
    trials = np.concatenate([rows, *(nudged(spec, rows, seed) for seed in range(NUDGES))])
    for (role, _, takes_position), output in zip(
        _outputs(agent), agent.answers(trials), strict=True
    ):
        answers, *moved = np.split(output, 1 + NUDGES)
        inputs = rows if takes_position else rows[:, : spec.row_size]
        found[role] = Reference(inputs, answers, np.abs(moved - answers).max(axis=0))
    return found


def _cut_out(
    graph: onnx.GraphProto,
    result: onnx.ValueInfoProto,
    role: str,
    names: tuple[str, str],
    kept_names: dict[str, str],
) -> onnx.ModelProto:
    """All that `result` needs, named by its place, so that equal weights give equal bytes.

    tf2onnx's own names depend on what the process did before. It also adds an unused opset.
    """
    [source] = graph.input
    makers = {output: node for node in graph.node for output in node.output}
    constants = {tensor.name: tensor for tensor in graph.initializer}
    renamed, fixed_names = {source.name: names[0], "": ""}, kept_names | {result.name: names[1]}
    nodes, initializers = list[onnx.NodeProto](), list[onnx.TensorProto]()

    waiting = [result.name]  # A stack, since a deep expression would overflow Python's own.
    while waiting:
        if (name := waiting.pop()) in renamed:
            continue
        if name in constants:
            constants[name].name = renamed[name] = f"c{len(renamed)}"
            initializers.append(constants[name])
        elif missing := [used for used in makers[name].input if used not in renamed]:
            waiting += [name, *reversed(missing)]
        else:
            node = makers[name]
            node.input[:] = [renamed[used] for used in node.input]
            for made in node.output:
                renamed[made] = fixed_names.get(made, f"v{len(renamed)}")
            node.output[:] = [renamed[made] for made in node.output]
            node.name = f"n{len(nodes)}"
            nodes.append(node)

    result.name, source.name = renamed[result.name], names[0]
    return onnx.helper.make_model(
        onnx.helper.make_graph(nodes, role, [source], [result], initializers),
        ir_version=IR_VERSION,
        opset_imports=[onnx.helper.make_opsetid("", OPSET)],
        producer_name="sacmt5",
    )

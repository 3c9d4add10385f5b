"""Keras to ONNX, in a form that every MetaTrader 5 build with ONNX can load."""

import copy
import logging

import numpy as np
import onnx

from sacmt5.agent.agent import Agent
from sacmt5.backend import tf
from sacmt5.export.checks import IR_VERSION, OPSET, Reference, require_agreement, require_portable
from sacmt5.export.probes import nudged, probe_rows
from sacmt5.export.runtime import ROLES, Model, Models
from sacmt5.inputs.spec import DAY, EPOCH, Singles

# isort: split
import tf2onnx  # After the backend, which starts TensorFlow quietly.

logging.getLogger("tf2onnx").setLevel(logging.ERROR)

NUDGES, KINDS_OF_PROBE = 3, 4
ACTOR_PORTS, CRITIC_PORTS = ("row", "target_mean_log_std"), ("row_and_position", "q")


def export_models(agent: Agent) -> Models:
    """The three share their features, so one graph is converted and each is cut out of it."""
    signature = [tf.TensorSpec((1, agent.inputs.row_size + 1), tf.float32)]
    traced = tf.function(lambda rows: agent.answer(rows), signature, autograph=False)
    whole, _ = tf2onnx.convert.from_function(traced, signature, opset=OPSET)
    models = []
    for index, (role, reference) in enumerate(references(agent).items()):
        size, names = reference.rows.shape[1], ACTOR_PORTS if role == "actor" else CRITIC_PORTS
        graph = copy.deepcopy(whole.graph)
        graph.input[0].type.tensor_type.shape.dim[1].dim_value = size
        proto = _cut_out(graph, graph.output[index], role, names)
        require_portable(proto)
        models.append(Model(proto.SerializeToString()))
        require_agreement(role, models[-1], reference)
    return Models(*models)


def dated_probes(agent: Agent) -> Singles:
    """They take turns on each fold's first day, and on the day before it."""
    rows = probe_rows(agent.inputs)
    if days := [(day - EPOCH).days - back for day in agent.first_days for back in (1, 0)]:
        agent.inputs.split(rows).now[:, DAY] = np.resize(np.repeat(days, KINDS_OF_PROBE), len(rows))
    return rows


def references(agent: Agent) -> dict[str, Reference]:
    spec, rows, found = agent.inputs, dated_probes(agent), {}
    trials = np.concatenate([rows, *(nudged(spec, rows, seed) for seed in range(NUDGES))])
    for role, output in zip(ROLES, agent.answers(trials), strict=True):
        answers, *moved = np.split(output, 1 + NUDGES)
        inputs = rows[:, : spec.row_size] if role == "actor" else rows
        found[role] = Reference(inputs, answers, np.abs(moved - answers).max(axis=0))
    return found


def _cut_out(
    graph: onnx.GraphProto, result: onnx.ValueInfoProto, role: str, names: tuple[str, str]
) -> onnx.ModelProto:
    """All that `result` needs, named by its place, so that equal weights give equal bytes.

    tf2onnx's own names depend on what the process did before. It also adds an unused opset.
    """
    [source] = graph.input
    makers = {output: node for node in graph.node for output in node.output}
    constants = {tensor.name: tensor for tensor in graph.initializer}
    renamed = {source.name: names[0], "": ""}
    nodes, initializers = list[onnx.NodeProto](), list[onnx.TensorProto]()

    def visit(name: str) -> str:
        if name in renamed:
            return renamed[name]
        if name in constants:
            constants[name].name = renamed[name] = f"c{len(renamed)}"
            initializers.append(constants[name])
        else:
            node = makers[name]
            node.input[:] = [visit(used) for used in node.input]
            for made in node.output:
                renamed[made] = names[1] if made == result.name else f"v{len(renamed)}"
            node.output[:] = [renamed[made] for made in node.output]
            node.name = f"n{len(nodes)}"
            nodes.append(node)
        return renamed[name]

    result.name, source.name = visit(result.name), names[0]
    return onnx.helper.make_model(
        onnx.helper.make_graph(nodes, role, [source], [result], initializers),
        ir_version=IR_VERSION,
        opset_imports=[onnx.helper.make_opsetid("", OPSET)],
        producer_name="sacmt5",
    )

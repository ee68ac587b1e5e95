"""Rewrites of a traced graph that change its speed and size, never its results."""

import hashlib
from collections import Counter

import onnx
from onnx import helper, numpy_helper


def tidy(model: onnx.ModelProto) -> onnx.ModelProto:
    """Apply every rewrite, in place."""
    _share_constants(model.graph)
    _gather_whole_rows(model.graph)
    _scale_in_norms(model.graph)
    _drop_unused(model.graph)
    return model


def _share_constants(graph: onnx.GraphProto) -> None:
    """Make one initializer of equal constants, which the tracer repeats at every step."""
    first: dict[bytes, str] = {}
    renamed = {}
    for node in graph.node:
        if node.op_type == "Constant":
            tensor = node.attribute[0].t
            key = hashlib.sha256(tensor.SerializeToString()).digest()
            if key not in first:
                first[key] = tensor.name = f"constant_{len(first)}"
                graph.initializer.append(tensor)
            renamed[node.output[0]] = first[key]
        else:
            node.input[:] = [renamed.get(name, name) for name in node.input]


def _gather_whole_rows(graph: onnx.GraphProto) -> None:
    """Copy each surviving beam's state at once, where `Tensor.gather` goes number by number."""
    makers = {name: node for node in graph.node for name in node.output}
    for node in graph.node:
        if node.op_type == "GatherElements" and makers[node.input[1]].op_type == "Expand":
            beams = makers[node.input[1]].input[0]
            rows = helper.make_node("GatherND", [node.input[0], beams], node.output, batch_dims=1)
            node.CopyFrom(rows)


def _scale_in_norms(graph: onnx.GraphProto) -> None:
    """Let a LayerNorm's own gains scale its channels, as INT8 does before it rounds them."""
    makers = {name: node for node in graph.node for name in node.output}
    users = Counter(name for node in graph.node for name in node.input)
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type != "Mul" or node.input[1] not in constants or users[node.input[0]] > 1:
            continue
        norm, scales = makers.get(node.input[0]), constants[node.input[1]]
        if norm and norm.op_type == "LayerNormalization" and constants.keys() >= {*norm.input[1:]}:
            for at, name in enumerate(norm.input[1:], 1):
                norm.input[at] = scaled = f"{name}/{scales.name}"
                if scaled not in constants:
                    product = numpy_helper.to_array(constants[name]) * numpy_helper.to_array(scales)
                    constants[scaled] = numpy_helper.from_array(product, scaled)
                    graph.initializer.append(constants[scaled])
            norm.output[0], node.output[0] = node.output[0], norm.output[0] + "/unused"


def _drop_unused(graph: onnx.GraphProto) -> None:
    needed = {output.name for output in graph.output}
    for index, node in reversed(list(enumerate(graph.node))):
        if needed.isdisjoint(node.output):
            del graph.node[index]
        else:
            needed.update(node.input)
    for index, tensor in reversed(list(enumerate(graph.initializer))):
        if tensor.name not in needed:
            del graph.initializer[index]

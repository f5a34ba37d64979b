"""Writes the two stages as ONNX graphs."""

import json
from pathlib import Path

import numpy as np
import onnx
import torch
from base import BASE
from encoder import FIRST_TUNED_LAYER, HEADS, Encoder, Update, stored
from network import Ensemble
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from uaef_contact_center.judge.sequence import Floats

_HIGHEST_WEIGHT = 63  # 8 bits would overflow on processors without VNNI
_HIDDEN = -60  # any lower gives denormal numbers, which some processors are slow at
_FUSED = {"DynamicQuantizeMatMul", "MultiHeadAttention"}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tensors = {tensor.name: tensor for tensor in _stored_in_base()}

    def __call__(self, operator: str, *inputs: str, name: str = "", **attributes: object) -> str:
        name = name or f"{operator}{len(self.nodes)}"
        domain = "com.microsoft" if operator in _FUSED else ""
        self.nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name

    def constant(self, value: object, kind: type[np.generic] = np.float32) -> str:
        name = f"constant{len(self.tensors)}"
        self.tensors[name] = numpy_helper.from_array(np.asarray(value).astype(kind), name)
        return name

    def learnt(self, tensor: Tensor) -> str:
        return self.floats(self.constant(tensor.detach().numpy(), np.float16))

    def floats(self, given: str) -> str:
        return self("Cast", given, to=TensorProto.FLOAT)

    def axes(self, *numbers: int) -> str:
        return self.constant(numbers, np.int64)


def export_encoder(encoder: Encoder, path: Path) -> None:
    """The file holds what was learnt, and refers to the base for the rest."""
    op = _Graph()
    words = op("Mul", op.floats(op("Gather", "words", "ids")), op("Gather", "words.scale", "ids"))
    states = _norm(op, "norm", words, op("Gather", "positions", "places"))
    rows, columns = (op("Unsqueeze", "windows", op.axes(1, axis)) for axis in (3, 2))
    mask = op("Where", op("Equal", rows, columns), op.constant(0), op.constant(_HIDDEN))
    for layer in encoder.layers:
        if layer == FIRST_TUNED_LAYER:
            states = op("Add", states, op("Gather", op.learnt(encoder.speakers), "speakers"))
        states = _layer(op, encoder, layer, states, mask)
    op("Identity", states, name="states")
    product = op("MatMul", states, op.learnt(encoder.features.weight.T))
    op("Add", product, op.learnt(encoder.features.bias), name="features")
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["rows", "width"])
        for name in ("ids", "places", "windows", "speakers")
    ]
    outputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
        for name in ("features", "states")
    ]
    used = {name for node in op.nodes for name in node.input}
    tensors = [tensor for name, tensor in op.tensors.items() if name in used]
    graph = helper.make_graph(op.nodes, "encoder", inputs, outputs, tensors)
    operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=operators, ir_version=9)
    path.write_bytes(model.SerializeToString())


def export_lines(encoder: Encoder, landmarks: Floats, path: Path) -> None:
    """What is applied to a line's pooled tokens."""
    learnt = {"acts": encoder.acts.weight, "acts_bias": encoder.acts.bias, "topic": encoder.topic.T}
    arrays = {name: tensor.detach().half().contiguous().numpy() for name, tensor in learnt.items()}
    np.savez(path, allow_pickle=False, landmarks=landmarks.astype(np.float16), **arrays)


def export_reader(reader: Ensemble, example: Floats, path: Path) -> None:
    torch.onnx.export(
        reader,
        (torch.from_numpy(example),),
        path,
        input_names=["lines"],
        dynamic_axes={"lines": {0: "length"}},
        dynamo=False,
    )


def _layer(op: _Graph, encoder: Encoder, layer: int, states: str, mask: str) -> str:
    def linear(name: str, given: str) -> str:
        update = encoder.updates[f"{name}{layer}"] if layer >= FIRST_TUNED_LAYER else None
        return _linear(op, f"{layer}.{name}", update, given)

    parts = [f"{part}{layer}" for part in ("query", "key", "value")]
    op.nodes.append(
        helper.make_node("Split", [linear("qkv", states)], parts, axis=2, num_outputs=3)
    )
    seen = op("MultiHeadAttention", *parts, "", "", mask, num_heads=HEADS)
    states = _norm(op, f"{layer}.mix_norm", linear("mix", seen), states)
    thought = linear("down", op("Gelu", linear("up", states)))
    return _norm(op, f"{layer}.down_norm", thought, states)


def _linear(op: _Graph, name: str, update: Update | None, given: str) -> str:
    """The weights are constant, and are worked out on loading, in few steps to spare memory."""
    units, unit = stored()[name].T.float(), stored()[f"{name}.scale"][:, 0]
    weights = op.floats(op("Transpose", name))
    if update:
        up = update.up.detach() / unit
        units += update.down.detach() @ up
        weights = op("Gemm", op.learnt(update.down), op.learnt(up), weights)
    step = units.abs().amax(0) / _HIGHEST_WEIGHT
    whole = op("QuantizeLinear", weights, op.constant(step), op.constant(0 * step, np.int8), axis=1)
    return op("DynamicQuantizeMatMul", given, whole, op.constant(step * unit), "", f"{name}.bias")


def _norm(op: _Graph, name: str, change: str, states: str) -> str:
    scales = f"{name}.weight", f"{name}.bias"
    return op("LayerNormalization", op("Add", change, states), *scales, epsilon=1e-12)


def _stored_in_base() -> list[TensorProto]:
    """A safetensors file opens with the length of an index, which gives each tensor's place."""
    with BASE.open("rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        first = file.tell()
    tensors = []
    for name, entry in index.items():
        kind = {"I8": TensorProto.INT8, "F32": TensorProto.FLOAT}[entry["dtype"]]
        start, end = entry["data_offsets"]
        tensor = TensorProto(
            name=name, data_type=kind, dims=entry["shape"], data_location=TensorProto.EXTERNAL
        )
        place = {"location": BASE.name, "offset": first + start, "length": end - start}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        tensors.append(tensor)
    return tensors

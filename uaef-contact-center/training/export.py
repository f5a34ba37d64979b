"""Writes the two stages as ONNX graphs."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import numpy as np
import onnx
import torch
from base import BASE
from encoder import FIRST_TUNED_LAYER, HEADS, WIDTH, Encoder, Update, stored
from network import Ensemble
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from uaef_contact_center.judge.lines import Line
from uaef_contact_center.judge.sequence import Floats

_HIGHEST_WEIGHT = 63  # 8 bits would overflow on processors without VNNI
_HIDDEN = -60  # any lower gives denormal numbers, which some processors are slow at
_FUSED = {"FusedMatMul", "MatMulIntegerToFloat"}
_LINES_WATCHED = 4000

Ranges = dict[str, list[float]]
"""Of each matrix's input."""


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


def export_encoder(encoder: Encoder, lines: Sequence[Line], path: Path) -> None:
    """The file holds what was learnt, and refers to the base for the rest.

    The lines fix the ranges for rounding to 8 bits. Taken from each batch, those would make a
    window's numbers depend on the windows beside it.
    """
    op, ranges = _Graph(), _ranges(encoder, lines)
    words = op("Mul", op.floats(op("Gather", "words", "ids")), op("Gather", "words.scale", "ids"))
    states = _norm(op, "norm", words, op("Gather", "positions", "places"))
    attend = _attention(op)
    for layer in encoder.layers:
        if layer == FIRST_TUNED_LAYER:
            states = op("Add", states, op("Gather", op.learnt(encoder.speakers), "speakers"))
        states = _layer(op, encoder, layer, states, attend, ranges)
    op("Identity", states, name="states")
    product = op("MatMul", states, op.learnt(encoder.features.weight.T))
    op("Add", product, op.learnt(encoder.features.bias), name="features")
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["tokens"])
        for name in ("ids", "places", "windows", "speakers")
    ]
    inputs.append(helper.make_tensor_value_info("rows", TensorProto.INT64, ["rows", "width"]))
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


def _ranges(encoder: Encoder, lines: Sequence[Line]) -> Ranges:
    """Those of the median batch."""
    seen = defaultdict(list)

    class Watched(Encoder):
        def linear(self, layer: int, name: str, given: Tensor) -> Tensor:
            seen[f"{layer}.{name}"].append([float(end) for end in given.aminmax()])
            return encoder.linear(layer, name, given)

    watched = Watched()
    watched.load_state_dict(encoder.state_dict())
    watched.encode(Random(0).sample(lines, _LINES_WATCHED))
    return {name: np.median(ends, 0).tolist() for name, ends in seen.items()}


def _attention(op: _Graph) -> Callable[[str], str]:
    """From each token's query, key and value to what it sees, faster than MultiHeadAttention."""

    def index(first: str, step: int, more: object) -> str:
        return op("Add", op("Mul", first, op.axes(step)), op.constant(more, np.int64))

    size, heads = WIDTH // HEADS, np.arange(HEADS)
    rows = op("Unsqueeze", "rows", op.axes(1))
    is_padding = op("Less", rows, op.axes(0))
    # Padding repeats the window's first token, so that nothing of another window comes near it.
    keys = op("Where", is_padding, op("Slice", rows, op.axes(0), op.axes(1), op.axes(2)), rows)
    longest = op("Add", op("ReduceMax", "places"), op.axes(1))
    queries = op("Slice", keys, op.axes(0), longest, op.axes(2))
    # One Gather from a flat list of the heads' vectors splits, pads and transposes.
    parts = [
        index(tokens, 3 * HEADS, part * HEADS + heads[:, None])
        for part, tokens in enumerate([queries, keys, keys])
    ]
    windows, places = (op("Unsqueeze", name, op.axes(1)) for name in ("windows", "places"))
    back = op("Add", op("Mul", index(windows, HEADS, heads), longest), places)
    mask = op("Where", is_padding, op.constant(_HIDDEN), op.constant(0))
    mask = op("Unsqueeze", mask, op.axes(1))
    mask = op("Expand", mask, op("Concat", longest, op.axes(1), axis=0))  # Add is then quicker

    def attend(given: str) -> str:
        vectors = op("Reshape", given, op.axes(-1, size))
        query, key, value = (op("Gather", vectors, part) for part in parts)
        scores = op("FusedMatMul", query, key, transB=1, alpha=size**-0.5)
        seen = op("MatMul", op("Softmax", op("Add", scores, mask)), value)
        seen = op("Gather", op("Reshape", seen, op.axes(-1, size)), back)
        return op("Reshape", seen, op.axes(-1, WIDTH))

    return attend


def _layer(
    op: _Graph,
    encoder: Encoder,
    layer: int,
    states: str,
    attend: Callable[[str], str],
    ranges: Ranges,
) -> str:
    def linear(name: str, given: str) -> str:
        update = encoder.updates[f"{name}{layer}"] if layer >= FIRST_TUNED_LAYER else None
        return _linear(op, f"{layer}.{name}", update, given, ranges)

    seen = attend(linear("qkv", states))
    states = _norm(op, f"{layer}.mix_norm", linear("mix", seen), states)
    thought = linear("down", op("Gelu", linear("up", states)))
    return _norm(op, f"{layer}.down_norm", thought, states)


def _linear(op: _Graph, name: str, update: Update | None, given: str, ranges: Ranges) -> str:
    """The weights are constant, and are worked out on loading, in few steps to spare memory."""
    units, unit = stored()[name].T.float(), stored()[f"{name}.scale"][:, 0]
    if update:
        up = update.up.detach() / unit
        step = (units + update.down.detach() @ up).abs().amax(0) / _HIGHEST_WEIGHT
        merged = op("Gemm", op.learnt(up.T), op.learnt(update.down.T), op.floats(name))
        steps = op.constant(step), op.constant(0 * step, np.int8)
        whole = op("QuantizeLinear", merged, *steps, axis=0)  # it is slow along the last axis
    else:  # each row of the base reaches 127, so rounding it to 63 is the same as halving it
        step = units.abs().amax(0) / _HIGHEST_WEIGHT
        whole = op("Div", name, op.constant(2, np.int8))
    low, high = ranges[name]
    scale = (high - low) / 255
    grid = op.constant(scale), op.constant(round(-low / scale), np.uint8)
    factors = op("QuantizeLinear", given, *grid), op("Transpose", whole)
    scales = grid[0], op.constant(step * unit)
    return op("MatMulIntegerToFloat", *factors, *scales, grid[1], "", f"{name}.bias")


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

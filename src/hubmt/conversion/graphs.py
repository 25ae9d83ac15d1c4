"""hubmt's Transformer as two ONNX graphs in int8: the encoder, and one step of the decoder.

They share one file of weights. `engines/onnx/decoder.py` and `demo/web/search.js` run them.
"""

import math
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from hubmt.modeling.layers_positions import angles

WEIGHTS = "weights.bin"
RUNTIME = "com.microsoft"  # ONNX Runtime's own operators.
LARGEST = 127  # Of an int8.
FLOAT, INT = TensorProto.FLOAT, TensorProto.INT32


class Weights:
    def __init__(self) -> None:
        self.content = bytearray()
        self.tensors: dict[str, TensorProto] = {}

    def add(self, name: str, array: np.ndarray) -> TensorProto:
        if name not in self.tensors:
            self.content += bytes(-len(self.content) % 64)
            tensor = self.tensors[name] = numpy_helper.from_array(array, name)
            onnx.external_data_helper.set_external_data(tensor, WEIGHTS, len(self.content), array.nbytes)
            self.content += tensor.raw_data
            tensor.ClearField("raw_data")
        return self.tensors[name]


class Graph:
    """Each method adds the nodes for one part of the network, and returns the name of its result."""

    def __init__(self, model: Any, weights: Weights) -> None:
        self.model, self.config, self.weights = model, model.config, weights
        self._waves: list[str] = []
        self.names = {module: name for name, module in model.named_modules()}
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []
        self.constants: dict[str, TensorProto] = {}

    def serialized(self) -> bytes:
        graph = helper.make_graph(self.nodes, "hubmt", self.inputs, self.outputs, [*self.constants.values()])
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()

    def input(self, name: str, kind: int, *shape: int | str) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str) -> None:
        self.outputs.append(helper.make_tensor_value_info(name, FLOAT, None))

    def several(self, count: int, operator: str, *inputs: str, **attributes: Any) -> list[str]:
        results = [f"{len(self.nodes)}.{index}" for index in range(count)]
        self.nodes.append(helper.make_node(operator, inputs, results, **attributes))
        return results

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def constant(self, value: Any, kind: type = np.float32) -> str:
        name = f"{kind.__name__} {value}"
        self.constants[name] = numpy_helper.from_array(np.array(value, kind), name)
        return name

    def weight(self, name: str, array: np.ndarray | Tensor) -> str:
        self.constants[name] = self.weights.add(name, np.ascontiguousarray(array))
        return name

    def parameter(self, module: nn.Module, name: str) -> str:
        return self.weight(f"{self.names[module]}.{name}", getattr(module, name).detach())

    def reshaped(self, tensor: str, *shape: int) -> str:
        return self.node("Reshape", tensor, self.constant(shape, np.int64))

    def quantized(self, linear: Any) -> tuple[str, str]:
        """The matrix, (inputs, outputs), and a scale for each of its outputs."""
        matrix, name = linear.weight.detach().numpy().T, self.names[linear]
        scales = np.maximum(np.abs(matrix).max(0), 1e-12) / LARGEST
        rounded = np.rint(matrix / scales).astype(np.int8)
        return self.weight(f"{name}.weight", rounded), self.weight(f"{name}.scales", scales)

    def linear(self, linear: Any, hidden: str) -> str:
        """Each token has its own scale. With one for the batch, a translation would depend on the others."""
        matrix, scales = self.quantized(linear)
        largest = self.node("ReduceMax", self.node("Abs", hidden), axes=[-1])
        largest = self.node("Add", largest, self.constant(1e-12))
        step, middle = self.constant(1 / LARGEST), self.constant(128, np.uint8)
        rounded = self.node("QuantizeLinear", self.node("Div", hidden, largest), step, middle)
        product = self.node("MatMulIntegerToFloat", rounded, matrix, step, scales, middle, domain=RUNTIME)
        product = self.node("Mul", product, largest)
        return product if linear.bias is None else self.node("Add", product, self.parameter(linear, "bias"))

    def norm(self, norm: Any, hidden: str) -> str:
        gain, bias = self.parameter(norm, "weight"), self.parameter(norm, "bias")
        return self.node("LayerNormalization", hidden, gain, bias, epsilon=norm.eps)

    def embed(self, ids: str, positions: str) -> str:
        """ids, positions: (rows, length). The table is the projection's, so a token is a column."""
        table, scales = self.quantized(self.model.projection)
        columns = self.node("Cast", self.node("Gather", table, ids, axis=1), to=FLOAT)
        scale = self.node(
            "Mul", self.node("Gather", scales, ids), self.constant(math.sqrt(self.config.width))
        )
        tokens = self.node("Transpose", self.node("Mul", columns, scale), perm=[1, 2, 0])
        if self.config.positions == "rotary":
            return tokens
        cosines, sines = self.waves(positions, self.config.width)
        return self.node(
            "Add", tokens, self.node("Gather", self.node("Concat", sines, cosines, axis=1), positions)
        )

    def waves(self, positions: str, size: int) -> list[str]:
        """The cosines and the sines, (length, size / 2), up to the last of the `positions`."""
        if not self._waves:
            last = self.node("ReduceMax", self.node("Cast", positions, to=FLOAT), keepdims=0)
            places = self.node(
                "Range", self.constant(0), self.node("Add", last, self.constant(1)), self.constant(1)
            )
            rates = self.weight("rates", angles(1, 1, size, self.model.device))
            turns = self.node("Mul", self.reshaped(places, -1, 1), rates)
            self._waves = [self.node("Cos", turns), self.node("Sin", turns)]
        return self._waves

    def query_key_value(self, layer: Any, hidden: str, positions: str) -> list[str]:
        projected = self.linear(layer.self_attention.query_key_value, self.norm(layer.self_norm, hidden))
        *turning, value = self.several(3, "Split", projected, axis=-1)
        if self.config.positions == "rotary":
            tables = self.waves(positions, self.config.width // self.config.heads)
            places = self.node("Cast", positions, to=TensorProto.INT64)
            turning = [
                self.node("RotaryEmbedding", one, places, *tables, interleaved=1, domain=RUNTIME)
                for one in turning
            ]
        return [*turning, value]

    def attend(self, *inputs: str, mask: str = "", past: tuple[str, ...] = ()) -> list[str]:
        """Give the mixed values and, if there is a `past`, the keys and the values with the new ones."""
        options = {"num_heads": self.config.heads, "mask_filter_value": -1e30, "domain": RUNTIME}
        return self.several(1 + len(past), "MultiHeadAttention", *inputs, "", mask, "", *past, **options)

    def feed_forward(self, layer: Any, hidden: str) -> str:
        expanded = self.linear(layer.feed_forward.expand, self.norm(layer.output_norm, hidden))
        return self.node("Add", hidden, self.linear(layer.feed_forward.output, self.node("Relu", expanded)))


def encoder(graph: Graph) -> bytes:
    """It gives the keys and the values of the source, for each of the decoder's layers."""
    config, model = graph.config, graph.model
    ids, positions, mask = (
        graph.input(name, INT, "sentences", "source") for name in ("ids", "positions", "mask")
    )
    hidden = graph.embed(ids, positions)
    for layer in model.encoder.layers:
        [mixed] = graph.attend(*graph.query_key_value(layer, hidden, positions), mask=mask)
        hidden = graph.node("Add", hidden, graph.linear(layer.self_attention.output, mixed))
        hidden = graph.feed_forward(layer, hidden)
    states = graph.norm(model.encoder.norm, hidden)
    for layer in model.decoder.layers:
        for half in graph.several(2, "Split", graph.linear(layer.cross_attention.key_value, states), axis=-1):
            graph.output(
                graph.node("Transpose", graph.reshaped(half, 0, 0, config.heads, -1), perm=[0, 2, 1, 3])
            )
    return graph.serialized()


def decoder(graph: Graph) -> bytes:
    """A row is a beam. It takes the past of its parent row, and the source of one of the `open` sentences.

    `layout` has the rows of each open sentence, filled up with any, and `slots` has each row's place in it.
    It gives each row's log-probabilities for the next token, and then its keys and values.
    """
    config, model = graph.config, graph.model
    heads, size = config.heads, config.width // config.heads
    ids, positions = (graph.input(name, INT, "rows", 1) for name in ("ids", "positions"))
    parents, sentences = graph.input("parents", INT, "rows"), graph.input("open", INT, "open")
    layout, slots = graph.input("layout", INT, "open", "beams"), graph.input("slots", INT, "rows")
    mask = graph.node("Gather", graph.input("mask", INT, "sentences", "source"), sentences)

    def chosen(name: str, rows: str, *shape: int | str) -> list[tuple[str, ...]]:
        return [
            tuple(
                graph.node("Gather", graph.input(f"{name} {part} {index}", FLOAT, *shape), rows)
                for part in ("keys", "values")
            )
            for index in range(config.decoder_layers)
        ]

    sources = chosen("source", sentences, "sentences", heads, "source", size)
    pasts = chosen("past", parents, "earlier rows", heads, "target", size)
    hidden, presents = graph.embed(ids, positions), []
    for layer, source, past in zip(model.decoder.layers, sources, pasts, strict=True):
        mixed, *present = graph.attend(*graph.query_key_value(layer, hidden, positions), past=past)
        hidden = graph.node("Add", hidden, graph.linear(layer.self_attention.output, mixed))
        # A sentence's beams are the queries of one attention over its source.
        query = graph.linear(layer.cross_attention.query, graph.norm(layer.cross_norm, hidden))
        query = graph.node("Gather", graph.reshaped(query, -1, config.width), layout)
        [mixed] = graph.attend(query, *source, mask=mask)
        mixed = graph.node("Gather", graph.reshaped(mixed, -1, 1, config.width), slots)
        hidden = graph.node("Add", hidden, graph.linear(layer.cross_attention.output, mixed))
        hidden = graph.feed_forward(layer, hidden)
        presents += present
    logits = graph.linear(model.projection, graph.norm(model.decoder.norm, hidden))
    for name in (graph.node("LogSoftmax", logits), *presents):
        graph.output(name)
    return graph.serialized()


def network_files(model: Any) -> dict[str, bytes]:
    weights = Weights()
    graphs = {f"{build.__name__}.onnx": build(Graph(model, weights)) for build in (encoder, decoder)}
    return graphs | {WEIGHTS: bytes(weights.content)}

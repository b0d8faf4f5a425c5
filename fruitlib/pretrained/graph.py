"""Frozen networks as ONNX graphs, so that neither training nor grading needs TensorFlow."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from fruitlib.pretrained.weights import DEVIATION, MEAN

OPSET = 20
# Of 7 bits, since a processor without VNNI adds two products in 16 bits, where 8 would overflow.
WEIGHT_LIMIT = 63
Pair = tuple[np.ndarray, np.ndarray]


class Graph:
    """What is done to one `photo`, uint8 (H, W, 3). Each ONNX operator is a method.

    An operator takes the names of values, or arrays, and returns the name of its result.
    """

    def __init__(self, int8: bool = True) -> None:
        self.int8, self.nodes, self.constants = int8, list[Any](), list[Any]()

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        return partial(self._add, operator)

    def _add(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        names = [f"{operator}{len(self.nodes)}.{number}" for number in range(outputs)]
        self.nodes.append(
            helper.make_node(operator, [*map(self._name, inputs)], names, **attributes)
        )
        return names[0] if outputs == 1 else names

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def square(self, side: int) -> str:
        """The image squeezed into a square, (1, 3, side, side), on ImageNet's scale."""
        photo = self.Unsqueeze("photo", [0])
        small = self.Resize(photo, "", "", [side, side], axes=[1, 2], mode="linear", antialias=1)
        planes = self.Cast(self.Transpose(small, perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
        mean, deviation = 255 * np.reshape([MEAN, DEVIATION], (2, 3, 1, 1))
        return self.Div(self.Sub(planes, mean), deviation)

    def linear(self, x: str, weights: np.ndarray, bias: np.ndarray) -> str:
        """A dense layer with `weights` (inputs, outputs), in 8-bit arithmetic if `int8`."""
        if not self.int8:
            return self.Add(self.MatMul(x, weights), bias)
        step = np.abs(weights).max(axis=0).clip(1e-12) / WEIGHT_LIMIT
        rounded, scale, zero = self.DynamicQuantizeLinear(x, outputs=3)
        sums = self.MatMulInteger(rounded, (weights / step).round().astype(np.int8), zero)
        scaled = self.Mul(self.Cast(sums, to=TensorProto.FLOAT), self.Mul(scale, step))
        return self.Add(scaled, bias)

    def mlp(self, x: str, widen: Pair, narrow: Pair) -> str:
        """Two dense layers, each a pair of weights and bias, with a GELU between them."""
        hidden, (weights, bias) = self.Gelu(self.linear(x, *widen)), narrow
        # A few places have huge values, and would leave the others few of the 256 levels.
        peak = self.Add(self.ReduceMax(hidden, [-1]), 0.2)
        return self.Add(
            self.Mul(self.linear(self.Div(hidden, peak), weights, 0 * bias), peak), bias
        )

    def serialise(self, outputs: Mapping[str, str], **metadata: str) -> bytes:
        """An ONNX file's content. It maps the graph over its input `image`, uint8 (N, H, W, 3).

        One photo at a time, so that a photo's 8-bit scales do not depend on the others.
        """
        describe = helper.make_tensor_value_info
        each = [
            describe(self.Squeeze(one, [0]), TensorProto.FLOAT, None) for one in outputs.values()
        ]
        photo = describe("photo", TensorProto.UINT8, ["H", "W", 3])
        # ONNX Runtime copies what a loop holds, so the dense layers' weights stay outside it.
        outer = [tensor for tensor in self.constants if len(tensor.dims) == 2]
        inner = [tensor for tensor in self.constants if len(tensor.dims) != 2]
        body = helper.make_graph(self.nodes, "photo", [photo], each, inner)
        scan = helper.make_node("Scan", ["image"], list(outputs), body=body, num_scan_inputs=1)
        image = describe("image", TensorProto.UINT8, ["N", "H", "W", 3])
        results = [describe(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph([scan], "fruitlib", [image], results, outer)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
        helper.set_model_props(model, metadata)
        return model.SerializeToString()

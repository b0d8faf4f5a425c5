"""How skl2onnx writes our RBF SVM."""

from typing import Any

import numpy as np
from skl2onnx import update_registered_converter
from skl2onnx.algebra import onnx_ops as ops
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes

from fruitlib.svm import OneAgainstRest


def _convert(scope: Any, operator: Any, container: Any) -> None:
    model, x, version = operator.raw_operator, operator.inputs[0], container.target_opset
    if model.kernel != "RBF":
        raise NotImplementedError("Only the RBF kernel is exported.")

    def node(name: str, *inputs: Any, **settings: Any) -> Any:
        inputs = tuple(i.astype(np.float32) if isinstance(i, np.ndarray) else i for i in inputs)
        return getattr(ops, f"Onnx{name}")(*inputs, op_version=version, **settings)

    # The machines share most of their support vectors, so store each once.
    rows, first = np.unique(np.hstack([svm.support_ for svm in model.machines_]), return_index=True)
    vectors = np.vstack([svm.support_vectors_ for svm in model.machines_])[first]
    weights = np.zeros((len(rows), len(model.machines_)))
    for column, svm in enumerate(model.machines_):
        weights[np.searchsorted(rows, svm.support_), column] = svm.dual_coef_[0]
    offsets = np.hstack([svm.intercept_ for svm in model.machines_])
    # |x - v|² = |x|² - 2 x·v + |v|²
    cross = node("Gemm", x, -2 * vectors.T, np.square(vectors).sum(axis=1))
    distances = node("Add", cross, node("ReduceSumSquare", x, axes=[1]))
    kernel = node("Exp", node("Mul", distances, np.array([-model.gamma_])))
    margins = node("Gemm", kernel, weights, offsets)
    label, scores = operator.outputs
    node("ArgMax", margins, axis=1, keepdims=0, output_names=[label]).add_to(scope, container)
    node("Softmax", margins, axis=1, output_names=[scores]).add_to(scope, container)


update_registered_converter(
    OneAgainstRest,
    "FruitlibOneAgainstRest",
    calculate_linear_classifier_output_shapes,
    _convert,
    options={option: [False] for option in ("zipmap", "nocl", "output_class_labels")},
)

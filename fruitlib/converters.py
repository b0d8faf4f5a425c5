"""How skl2onnx writes our SVM, which it does not know, and k-NN, whose weights it gets wrong."""

import warnings
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from fruitlib.svm import OneAgainstRest

with warnings.catch_warnings(action="ignore"):  # it imports a module that scikit-learn has retired
    from skl2onnx import convert_sklearn, update_registered_converter
    from skl2onnx.algebra import onnx_ops as ops
    from skl2onnx.common.data_types import FloatTensorType
    from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes


class Neighbours(KNeighborsClassifier):
    """Our converter is registered for this class, so that it replaces nobody else's."""


def _svm(model: OneAgainstRest, x: Any, node: Callable) -> Any:
    if model.kernel != "RBF":
        raise NotImplementedError("Only the RBF kernel is exported.")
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
    return node("Softmax", node("Gemm", kernel, weights, offsets), axis=1)


def _knn(model: KNeighborsClassifier, x: Any, node: Callable) -> Any:
    norm = {"manhattan": "ReduceL1", "euclidean": "ReduceL2"}[model.effective_metric_]
    gaps = node("Sub", node("Unsqueeze", x, np.array([1])), model._fit_X)
    nearest = node(
        "TopK", node(norm, gaps, axes=[2], keepdims=0), np.array([model.n_neighbors]), largest=0
    )
    votes = node("Gather", np.eye(len(model.classes_))[model._y], nearest[1])
    if model.weights == "distance":
        distances = node("Max", nearest[0], np.array([1e-12]))
        votes = node("Div", votes, node("Unsqueeze", distances, np.array([2])))
    return node("LpNormalization", node("ReduceMean", votes, axes=[1], keepdims=0), p=1)


def _register(estimator: type, scores: Callable) -> None:
    """Have skl2onnx write a classifier as `scores(model, input, node)`; `node` adds an operator."""

    def convert(scope: Any, operator: Any, container: Any) -> None:
        def node(name: str, *inputs: Any, **settings: Any) -> Any:
            single = [
                i.astype(np.float32) if isinstance(i, np.ndarray) and i.dtype.kind == "f" else i
                for i in inputs
            ]
            return getattr(ops, f"Onnx{name}")(
                *single, op_version=container.target_opset, **settings
            )

        label, output = operator.outputs
        result = scores(operator.raw_operator, operator.inputs[0], node)
        node("Identity", result, output_names=[output]).add_to(scope, container)
        node("ArgMax", result, axis=1, keepdims=0, output_names=[label]).add_to(scope, container)

    options = {option: [False] for option in ("zipmap", "nocl", "output_class_labels")}
    shapes = calculate_linear_classifier_output_shapes
    update_registered_converter(
        estimator, f"Fruitlib{estimator.__name__}", shapes, convert, options=options
    )


_register(OneAgainstRest, _svm)
_register(Neighbours, _knn)


def to_onnx(estimator: Any, features: int) -> bytes:
    """A fitted classifier as ONNX, whose last output is the scores."""
    if type(estimator) is KNeighborsClassifier:
        estimator = copy(estimator)
        estimator.__class__ = Neighbours
    rows, opsets = [("X", FloatTensorType([None, features]))], {"": 17, "ai.onnx.ml": 3}
    graph = convert_sklearn(
        estimator, "classifier", rows, options={"zipmap": False}, target_opset=opsets
    )
    return graph.SerializeToString()

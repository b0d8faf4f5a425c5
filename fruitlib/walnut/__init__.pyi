from .estimators import Classifier, PaperClassifier
from .outline import find_nut
from .regions import FEATURES, NINE, label_regions, region_features
from .thresholds import (
    Search,
    Segmentation,
    find_t1,
    laplacian_kernel,
    preprocess,
    segment,
    sharpen,
)

__all__ = [
    "FEATURES",
    "NINE",
    "Classifier",
    "PaperClassifier",
    "Search",
    "Segmentation",
    "find_nut",
    "find_t1",
    "label_regions",
    "laplacian_kernel",
    "preprocess",
    "region_features",
    "segment",
    "sharpen",
]

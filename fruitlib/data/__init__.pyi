from .dataset import Dataset, load, sound_class
from .images import find_images, mark, read_image, shrink
from .outlines import outline_kinds, read_outlines
from .public import PUBLIC, fetch
from .splits import evaluation_folds, grouped_folds, halves, require_classes

__all__ = [
    "PUBLIC",
    "Dataset",
    "evaluation_folds",
    "fetch",
    "find_images",
    "grouped_folds",
    "halves",
    "load",
    "mark",
    "outline_kinds",
    "read_image",
    "read_outlines",
    "require_classes",
    "shrink",
    "sound_class",
]

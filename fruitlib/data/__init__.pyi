from .cubes import Cube, read_cube
from .dataset import Dataset, load, sound_class
from .images import find_images, read_image
from .outlines import outline_kinds, read_outlines
from .public import PUBLIC, fetch
from .splits import evaluation_folds, grouped_folds, halves

__all__ = [
    "PUBLIC",
    "Cube",
    "Dataset",
    "evaluation_folds",
    "fetch",
    "find_images",
    "grouped_folds",
    "halves",
    "load",
    "outline_kinds",
    "read_cube",
    "read_image",
    "read_outlines",
    "sound_class",
]

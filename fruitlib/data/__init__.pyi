from .cubes import Cube, read_cube
from .dataset import Dataset, sound_class
from .images import find_images, read_image
from .loading import load
from .outlines import draw_outlines, outline_kinds
from .public import PUBLIC, fetch
from .splits import evaluation_folds, grouped_folds, halves

__all__ = [
    "PUBLIC",
    "Cube",
    "Dataset",
    "draw_outlines",
    "evaluation_folds",
    "fetch",
    "find_images",
    "grouped_folds",
    "halves",
    "load",
    "outline_kinds",
    "read_cube",
    "read_image",
    "sound_class",
]

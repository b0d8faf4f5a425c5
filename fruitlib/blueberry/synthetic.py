"""The paper's synthetic images: enhanced fruit on the untouched background."""

import cv2
import numpy as np

from fruitlib.blueberry.augment import Boxed
from fruitlib.blueberry.retinex import SCALES, msrcr, msrcr_lab
from fruitlib.imaging import resize

SIDE = 32  # each fruit is outlined at this size, whatever its own


def outline(patch: np.ndarray) -> np.ndarray:
    """How far each pixel of a box belongs to its fruit, from 0 to 1.

    GrabCut learns the fruit's colours from the middle of the box and the background's from its
    corners, and shares out the ring between.
    """
    reach = np.hypot(*np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j])
    rings = np.array([cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD, cv2.GC_BGD], np.uint8)
    marks = rings[np.digitize(reach, [0.45, 0.85, 1.1])]
    cv2.setRNGSeed(0)
    back, fore = np.zeros((2, 1, 65))  # where GrabCut keeps its two models of colour
    cv2.grabCut(
        resize(patch, SIDE, SIDE), marks, (0, 0, 0, 0), back, fore, 2, cv2.GC_INIT_WITH_MASK
    )
    return cv2.resize(np.isin(marks, rings[:2]).astype(np.float32), patch.shape[1::-1])


def fruit_mask(photo: Boxed) -> np.ndarray:
    """The `outline` of every boxed fruit, in one map (H, W)."""
    mask = np.zeros(photo.image.shape[:2], np.float32)
    for x0, y0, x1, y1 in photo.boxes[:, :4]:
        box = np.s_[int(y0) : int(np.ceil(y1)), int(x0) : int(np.ceil(x1))]
        mask[box] = np.maximum(mask[box], outline(photo.image[box]))
    return mask


def enhance(image: np.ndarray, space: str = "CIELab") -> np.ndarray:
    """I-MSRCR, with surrounds as wide as the usual ones are on a photo of 640 pixels."""
    scales = [sigma * max(image.shape) / 640 for sigma in SCALES]
    return {"CIELab": msrcr_lab, "RGB": msrcr}[space](image, scales=scales)


def synthesise(photo: Boxed, space: str = "CIELab") -> Boxed:
    """A photo in which only the boxed fruit is enhanced."""
    mask, enhanced = fruit_mask(photo), enhance(photo.image, space)
    return Boxed(cv2.blendLinear(enhanced, photo.image, mask, 1 - mask), photo.boxes)

"""Pretrained weights from the Hugging Face hub, at pinned revisions."""

import os
import warnings
from functools import cache
from pathlib import Path

from fruitlib.data.public import Source
from fruitlib.errors import InputError

# ImageNet's, by which all these networks scale their inputs.
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
FILE = "model.safetensors"
WEIGHTS = {
    "resnet50": Source(
        "timm/resnet50.a1_in1k",
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        "ResNet50 trained on ImageNet by Ross Wightman for timm, Apache 2.0",
    ),
    "mobilenetv3": Source(
        "timm/mobilenetv3_large_100.ra_in1k",
        "96f46a1c52932f27492dff66c72378eb99b443a7",
        "MobileNetV3-large trained on ImageNet by Ross Wightman for timm, Apache 2.0",
    ),
    "convnext": Source(
        "timm/convnext_tiny.fb_in22k",
        "342f2588bb2ea79d793d0712c9be16ec6ae0149a",
        "ConvNeXt-tiny, trained on ImageNet-22k by Liu et al. at Meta, Apache 2.0",
    ),
    "dinov2": Source(
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        "DINOv2-small, trained without labels by Oquab et al. at Meta, Apache 2.0",
    ),
}


def fetch_weights(name: str) -> Path:
    """The safetensors file of one of the WEIGHTS, downloaded into the hub's cache if need be."""
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    source = WEIGHTS[name]
    with warnings.catch_warnings(action="ignore"):  # in Jupyter it asks for ipywidgets
        from huggingface_hub import constants, hf_hub_download

        try:
            return Path(hf_hub_download(source.repository, FILE, revision=source.commit))
        except Exception as error:  # the hub's and its HTTP library's share no narrower class
            raise InputError(
                f"Could not get the weights {source.repository} from {constants.ENDPOINT} "
                f"({_cause(error)}). Run `fruitlib fetch {name}` while online, "
                "or set HF_ENDPOINT to a mirror of the hub."
            ) from error


def _cause(error: Exception) -> str:
    """The status of the answer behind an error, which the hub may have wrapped, or its kind."""
    response = getattr(error.__cause__ or error, "response", None)
    return type(error).__name__ if response is None else f"status {response.status_code}"


@cache
def read_weights(name: str) -> dict:
    """The arrays of one of the WEIGHTS, by their publisher's names."""
    from safetensors.numpy import load_file

    return load_file(fetch_weights(name))

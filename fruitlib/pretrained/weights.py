"""Pretrained weights from the Hugging Face hub, at pinned revisions."""

import os
import warnings
from pathlib import Path

from fruitlib.data.public import Source
from fruitlib.errors import InputError

WEIGHTS = {
    "resnet50": Source(
        "timm/resnet50.a1_in1k",
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        "ResNet50 trained on ImageNet by Ross Wightman for timm, Apache 2.0",
    ),
}


def fetch_weights(name: str) -> Path:
    """The safetensors file of one of the WEIGHTS, downloaded into the hub's cache if need be."""
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    source = WEIGHTS[name]
    with warnings.catch_warnings(action="ignore"):  # in Jupyter it asks for ipywidgets
        from huggingface_hub import hf_hub_download

        try:
            return Path(
                hf_hub_download(source.repository, "model.safetensors", revision=source.commit)
            )
        except (
            Exception
        ) as error:  # the hub's errors and its HTTP library's share no narrower class
            raise InputError(
                f"Could not get the weights {source.repository} from huggingface.co "
                f"({type(error).__name__}). Run `fruitlib fetch {name}` while online."
            ) from error

import numpy as np
import pytest

from fruitlib import InputError
from fruitlib.pretrained import resnet
from fruitlib.pretrained.weights import fetch_weights, read_weights

# Every 125th logit that timm 1.0.32 gives for the image below.
TIMM = [-13.8585, -11.1985, -10.7793, -13.9013, -13.0481, -12.0447, -12.4530, -9.4064]


def test_gives_timms_logits():
    y, x = np.mgrid[:96, :96]
    image = np.dstack([(np.sin(x / 5) + 1) / 2, y / 95, (x // 12 + y // 12) % 2]).astype("f4")
    weights = read_weights("resnet50")
    logits = (
        np.asarray(resnet.backbone(96)(image[None]))[0] @ weights["fc.weight"].T
        + weights["fc.bias"]
    )
    assert logits.argmax() == 854
    assert logits[::125] == pytest.approx(TIMM, abs=1e-3)


def test_missing_weights_give_a_clear_message(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(InputError, match="fruitlib fetch resnet50"):
        fetch_weights("resnet50")

"""Networks trained on ImageNet by others: their weights, and their layers in Keras."""

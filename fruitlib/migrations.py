"""Bringing the manifest of an earlier model folder up to date. Its other files stay as they are."""

# Raise this, and migrate, when the files change or a method's features change their meaning.
MODEL_FORMAT = 2
# Format 1 knew a method only by its name. The rest were the default `Classifier` or `Detector`.
FORMAT_1_METHODS = {
    "paper": ("Paper", {}),
    "fast": ("", {"fast": True}),
    "four_bands": ("", {"n_bands": 4}),
    "spectrum": ("", {"features": "spectrum"}),
    **{model: ("Paper", {"model": model}) for model in ("svm", "knn", "resnet")},
}
FORMAT_1_DETECTOR = {"alpha": 3, "scale": None, "oversampling": 1}


def migrate(manifest: dict, detects: bool) -> dict:
    """A manifest in the MODEL_FORMAT, from one in that or an earlier format."""
    if manifest["format"] == 1:
        methods = {}
        for name, settings in manifest["methods"].items():
            prefix, params = FORMAT_1_METHODS.get(name, ("", {}))
            estimator = prefix + ("Detector" if detects else "Classifier")
            settings = FORMAT_1_DETECTOR | settings if detects else settings
            methods[name] = {"estimator": estimator, "params": params, "settings": settings}
        manifest = {"bits": 0, **manifest, "format": 2, "methods": methods, "trained_on": None}
    return manifest

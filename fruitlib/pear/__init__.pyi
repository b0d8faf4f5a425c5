from .components import principal_images
from .correction import reflectance
from .estimators import Classifier, PaperClassifier

__all__ = ["Classifier", "PaperClassifier", "principal_images", "reflectance"]

from .components import principal_images
from .correction import reflectance
from .estimators import Classifier, PaperClassifier
from .spectra import mean_spectra

__all__ = ["Classifier", "PaperClassifier", "mean_spectra", "principal_images", "reflectance"]

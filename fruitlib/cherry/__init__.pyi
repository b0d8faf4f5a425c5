from .estimators import Classifier, PaperClassifier

__all__ = ["Classifier", "PaperClassifier"]

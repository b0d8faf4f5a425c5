from .estimators import Classifier, PaperClassifier
from .one_class import AnomalyDetector

__all__ = ["AnomalyDetector", "Classifier", "PaperClassifier"]

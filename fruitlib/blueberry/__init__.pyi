from .estimators import Detector, PaperDetector
from .retinex import msrcr
from .tables import photo_tables

__all__ = ["Detector", "PaperDetector", "msrcr", "photo_tables"]

from . import data, report, simulate, walnut
from .errors import InputError

__all__ = ["InputError", "data", "report", "simulate", "walnut"]

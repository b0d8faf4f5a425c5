from . import data, pear, report, simulate, walnut
from .errors import InputError

__all__ = ["InputError", "data", "pear", "report", "simulate", "walnut"]

from . import blueberry, cherry, data, pear, report, simulate, walnut
from .errors import InputError
from .runner.predict import predict

__all__ = [
    "InputError",
    "blueberry",
    "cherry",
    "data",
    "pear",
    "predict",
    "report",
    "simulate",
    "walnut",
]

from . import blueberry, cherry, data, evaluation, pear, report, simulate, walnut
from .commands.check import check
from .commands.predict import predict
from .commands.run import evaluate, run
from .errors import InputError
from .estimator import load_model

__all__ = [
    "InputError",
    "blueberry",
    "check",
    "cherry",
    "data",
    "evaluate",
    "evaluation",
    "load_model",
    "pear",
    "predict",
    "report",
    "run",
    "simulate",
    "walnut",
]

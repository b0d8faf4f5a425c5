"""The labs' self-checks: a module for each lab, holding a check named after each task."""

from fruitlib.labs.checking import Lab

__all__ = ["Lab"]

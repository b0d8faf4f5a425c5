"""The labs' self-checks: a module for each lab, holding a check named after each task."""

from fruitbook.labs.checking import Lab

__all__ = ["Lab"]

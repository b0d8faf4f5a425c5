"""The reusable steps of the book *Machine Vision for Fruit Inspection*.

Every package loads its modules on first use (the names are in its ``__init__.pyi``), so that
importing is instant and ``fruitlib predict`` pays for nothing that only training needs.
"""

import os

import lazy_loader

# Both libraries report their use to their makers, unless told not to before they load. Every path
# into fruitlib, in a kernel or on a worker too, passes here first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

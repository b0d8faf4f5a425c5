"""The reusable steps of the book *Machine Vision for Fruit Inspection*.

Every package loads its modules on first use (the names are in its ``__init__.pyi``), so that
importing is instant and ``fruitlib predict`` pays for nothing that only training needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

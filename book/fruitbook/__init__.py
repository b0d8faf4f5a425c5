"""What only the book needs: its claims and record, its pages' furniture, its labs and its build.

It imports fruitlib, which knows nothing of it. Its modules load on first use, as fruitlib's do.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

from .components import principal_images
from .correction import reflectance

__all__ = ["principal_images", "reflectance"]

from .retinex import msrcr

__all__ = ["msrcr"]

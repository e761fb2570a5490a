"""torch's DataLoader, on Feedline's worker processes."""

from feedline.compat.torch._data_loader import DataLoader

__all__ = ["DataLoader"]

DataLoader.__module__ = __name__

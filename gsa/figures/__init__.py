"""Matplotlib figures of a result. Each function takes an optional `ax`, draws on it and returns it.

The public names are listed in `__init__.pyi`, and each is imported on first use. `sheets` combines them into files.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

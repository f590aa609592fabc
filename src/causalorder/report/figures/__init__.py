"""The figures. Each module has a `draw`, and loads on first use, since the terminal has no need of matplotlib."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

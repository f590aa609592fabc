"""Causal orders from a language model's answers, and effects with honest uncertainty about the order.

One convention holds everywhere: row causes column, and an order lists causes first. The public names are in
``__init__.pyi``; each loads on first use, so importing the package is instant.
"""

from importlib import import_module

import lazy_loader

from causalorder.runtime import display as _display

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_display.present_with(lambda: import_module("causalorder.report.presenter"))

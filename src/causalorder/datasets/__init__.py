"""Published graphs and real data to try methods on. A model may have memorised any of them."""

from causalorder.datasets.graphs import Dataset, available, load

__all__ = ["Dataset", "available", "load"]

"""Benchmark network clustering pipelines for single-cell RNA-seq.

The public names are listed in ``__init__.pyi`` and imported on first use, so that start-up costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

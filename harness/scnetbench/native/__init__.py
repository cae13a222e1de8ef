"""One multilevel optimiser, for modularity and for the map equation."""

from .map_equation import code_length, infomap
from .modularity import leiden, louvain, modularity, move_cells

__all__ = ["code_length", "infomap", "leiden", "louvain", "modularity", "move_cells"]

"""The report's figures. Each function takes ``Results`` and returns a matplotlib ``Figure``."""

from .choice import settings, silhouettes, tree
from .clusters import cluster_scores, coclustering, dice, markers, type_recovery
from .comparison import granularity, ingredients, method_scores
from .maps import cells, method_clusters
from .style import NothingToDraw, method_color
from .tradeoffs import datasets, effects, time

__all__ = [
    "NothingToDraw",
    "cells",
    "cluster_scores",
    "coclustering",
    "datasets",
    "dice",
    "effects",
    "granularity",
    "ingredients",
    "markers",
    "method_clusters",
    "method_color",
    "method_scores",
    "settings",
    "silhouettes",
    "time",
    "tree",
    "type_recovery",
]

"""Facts, tables and diagrams of a neural network, read from the live model.

    model ─ readers/ ─► Trace ─ description ─► Network ─► tables, drawing, patch

A framework is imported only when a model of its own is passed in.
"""

from proofpages.networks.comparison import compare_table
from proofpages.networks.description import describe
from proofpages.networks.drawing import diagram
from proofpages.networks.facts import Layer, Network
from proofpages.networks.patch import patch_diagram
from proofpages.networks.tables import hyperparameter_table, layer_table

__all__ = [
    "Layer",
    "Network",
    "compare_table",
    "describe",
    "diagram",
    "hyperparameter_table",
    "layer_table",
    "patch_diagram",
]

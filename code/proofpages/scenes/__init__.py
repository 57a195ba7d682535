"""Views in three dimensions, which a reader can turn and zoom."""

from proofpages.scenes.meshes import surface
from proofpages.scenes.points import projector

__all__ = ["projector", "surface"]

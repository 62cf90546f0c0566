"""Walks, partition refinement, ropes and argument checks. Nothing here knows about types."""

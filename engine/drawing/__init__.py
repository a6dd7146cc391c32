"""Describes a compiled graph: as a drawing, and as the schemas of what it takes and gives."""

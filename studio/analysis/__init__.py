"""Finds the faults in a graph without running it.

A false alarm costs more than a missed fault, so each check keeps quiet wherever the source leaves room for doubt.
"""

from studio.analysis.checks import check_graph
from studio.analysis.findings import Finding, Fix, Kind

__all__ = ["Finding", "Fix", "Kind", "check_graph"]

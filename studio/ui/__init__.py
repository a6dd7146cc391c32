"""The window."""

import builtins

import PySide6.QtCore  # noqa: F401

# PySide hooks every later import, to read the module's source for a `from __feature__` that we never write. That
# slows the launch, holds 11 MB, and can break a library whose modules import each other lazily, as pydantic's do.
builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)

"""Wraps the methods of every model, embedding and tool class, as soon as the program imports or defines it."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

from ..first_import import when_imported

# Each of LangChain's modules, its base class, and our module whose `wrappers_for` knows that class.
_BASES = {
    "langchain_core.language_models.chat_models": ("BaseChatModel", "chat"),
    "langchain_core.language_models.llms": ("BaseLLM", "text"),
    "langchain_core.embeddings.embeddings": ("Embeddings", "embeddings"),
    "langchain_core.tools.base": ("BaseTool", "tools"),
}


@cache
def intercept() -> None:
    """Call it before the program is imported, which may keep a bound method. With no switch, calls go on untouched."""
    for name in _BASES:
        when_imported(name, _wrap_subclasses)


def _wrap_subclasses(module: ModuleType) -> None:
    name, ours = _BASES[module.__name__]
    base = getattr(module, name)
    wrappers = import_module(f".{ours}", __package__).wrappers_for(base)
    own_hook = vars(base).get("__init_subclass__")

    def wrap(cls: type) -> None:
        for method, wrapper in wrappers.items():
            found = next(vars(each)[method] for each in cls.__mro__ if method in vars(each))
            # The base's own methods only lead to the others, and LangChain tells by them what a class can do.
            if isinstance(found, FunctionType) and found is not vars(base)[method] and found not in wrapped:
                wrapped.add(made := wrapper(found))
                setattr(cls, method, made)

    def on_subclass(cls: type, /, **options: Any) -> None:
        (own_hook.__get__(None, cls) if own_hook else super(base, cls).__init_subclass__)(**options)
        wrap(cls)

    wrapped: set[object] = set()
    base.__init_subclass__ = classmethod(on_subclass)
    classes = base.__subclasses__()
    for cls in classes:
        wrap(cls)
        classes += cls.__subclasses__()

"""Which classes can be stored, and how their objects are put together again without running any of their code.

A history file chooses the class and the contents. So constructors, validators, setters, factories and hooks are all
left alone, and an object is made by a built-in `__new__` and then filled in directly.
"""

from __future__ import annotations

import builtins
import dataclasses
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import lru_cache
from types import MemberDescriptorType
from typing import Any

from ..errors import HistoryError

_COLLECTIONS = (OrderedDict, Counter, defaultdict, deque, list, dict, set)
BUILT_IN_BASES: tuple[type, ...] = (*_COLLECTIONS, tuple, frozenset, str, bytes, int, float)
FACTORIES = {factory.__name__: factory for factory in (*BUILT_IN_BASES, bool)}
"""What may be called to make a default."""

# Bounded, so that classes which are made afresh on each call can be freed.
per_class = lru_cache(1024)


@per_class
def kind_of(cls: type) -> str | None:
    """The tag under which a class's objects are stored, or None if they cannot be."""
    defined = {name for base in cls.__mro__ for name in vars(base)}
    if "__del__" in defined:
        # It would run by itself, on whatever the file had put in the object.
        return None
    if issubclass(cls, Enum):
        return "enum"
    if "__pydantic_root_model__" in defined:
        is_message = any(_is_langchains(base, "BaseMessage") for base in cls.__mro__)
        return "message" if is_message else "model"
    if issubclass(cls, BaseException):
        return "exception"
    base: Any = base_of(cls)
    try:
        base.__new__(cls)
    except TypeError:
        # It is written in C, and holds more than its base can fill in.
        return None
    if base is tuple and "_field_defaults" in defined:
        return "namedtuple"
    if base is not object:
        return "subclass"
    return "dataclass" if "__dataclass_fields__" in defined else None


def _is_langchains(cls: type, name: str) -> bool:
    return cls.__name__ == name and cls.__module__.startswith("langchain_core.")


def base_of(cls: type) -> type:
    return next((base for base in cls.__mro__ if base in BUILT_IN_BASES), object)


def built_in_errors(cls: type) -> list[Any]:
    """The bases of an exception class that Python itself defines, nearest first."""
    return [base for base in cls.__mro__ if vars(builtins).get(base.__name__) is base]


@per_class
def slots_of(cls: type) -> dict[str, Any]:
    declaring = (base for base in reversed(cls.__mro__) if "__slots__" in vars(base))
    return {name: slot for base in declaring for name, slot in vars(base).items() if type(slot) is MemberDescriptorType}


def fill(instance: Any, attributes: dict[str, Any]) -> Any:
    cls: Any = type(instance)
    slots = slots_of(cls)
    for name, value in attributes.items():
        if name in slots:
            slots[name].__set__(instance, value)
        elif cls.__dictoffset__:
            object.__getattribute__(instance, "__dict__")[name] = value
    return instance


def make_dataclass(cls: Any, stored: dict[str, Any]) -> Any:
    for field in dataclasses.fields(cls):
        if field.name in stored or not field.init:
            continue
        if field.default_factory is not dataclasses.MISSING:
            stored[field.name] = _default_from(field.default_factory, cls, field.name)
        elif field.default is not dataclasses.MISSING:
            stored[field.name] = field.default
    return fill(object.__new__(cls), stored)


def make_model(cls: Any, stored: dict[str, Any], unset: Iterable[str], private: dict[str, Any]) -> Any:
    given = set(stored).difference(unset)
    fields = {}
    for name, field in cls.model_fields.items():
        if name in stored:
            fields[name] = stored.pop(name)
        elif field.default_factory:
            fields[name] = _default_from(field.default_factory, cls, name)
        elif not field.is_required():
            fields[name] = field.get_default()
    model = object.__new__(cls)
    set_fields, set_given, set_extra, set_private, takes_extra, private_names = layout_of(cls)
    set_fields(model, fields)
    set_given(model, given)
    set_extra(model, stored if takes_extra else None)
    if private_names:
        set_private(model, private if private_names <= private.keys() else _PartlyStored(model, private))
    else:
        set_private(model, None)
    return model


@per_class
def layout_of(cls: Any) -> tuple[Any, Any, Any, Any, bool, frozenset[str]]:
    from pydantic import BaseModel

    names = ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
    fields, given, extra, private = (vars(BaseModel)[name].__set__ for name in names)
    if cls.__pydantic_root_model__ and cls.__private_attributes__:
        # A root model hides that slot behind a class attribute, and so keeps these among its fields.
        private = _set_private_of_root
    return (
        fields,
        given,
        extra,
        private,
        cls.model_config.get("extra") == "allow",
        frozenset(cls.__private_attributes__),
    )


def _set_private_of_root(model: Any, private: dict[str, Any]) -> None:
    vars(model)["__pydantic_private__"] = private


class _PartlyStored(dict[str, Any]):
    """A model's private attributes, less those that could not be stored, such as a client or a lock.

    The model's own `model_post_init` makes those again, but only once the program uses one or copies the model.
    """

    def __init__(self, model: Any, stored: dict[str, Any]) -> None:
        super().__init__(stored)
        self._model = model

    def __missing__(self, name: str) -> Any:
        if self._model is None:
            raise KeyError(name)
        self._complete()
        return self[name]

    def items(self) -> Any:
        self._complete()
        return super().items()

    def _complete(self) -> None:
        model, self._model = self._model, None
        if model is not None:
            object.__setattr__(model, "__pydantic_private__", None)
            try:
                model.model_post_init(None)
                self.update({**model.__pydantic_private__, **self})
            finally:
                object.__setattr__(model, "__pydantic_private__", self)


def _default_from(factory: Callable[[], Any], cls: type, field: str) -> Any:
    if factory not in FACTORIES.values():
        raise HistoryError(
            f"History holds a {cls.__qualname__} from before it had the field {field!r}, and reading history never "
            "calls a default_factory of yours. Give the field a plain default, or start a new thread."
        )
    return factory()


def combine_flags(cls: type, value: int) -> Any:
    # Python's own way, and not an override of it.
    standard: Any = next(base for base in cls.__mro__ if base.__module__ == "enum")
    return standard._missing_.__func__(cls, value)


def make_exception(cls: type, arguments: Sequence[Any]) -> Any:
    built_in = built_in_errors(cls)[0]
    if all(each in BUILT_IN_BASES or kind_of(each) is None for each in map(type, arguments)):
        error = built_in.__new__(cls, *arguments)
        built_in.__init__(error, *arguments)
    else:
        # Some built-in errors convert their arguments, which would call an object's own methods.
        error = built_in.__new__(cls)
        BaseException.__init__(error, *arguments)
    return error


def make_subclass(cls: type, content: Any) -> Any:
    base: Any = base_of(cls)
    if type(content) is not base:
        raise TypeError(f"{cls.__qualname__} is not a {type(content).__name__}")
    if base not in _COLLECTIONS:
        return base.__new__(cls, content)
    instance: Any = base.__new__(cls)
    if base is OrderedDict:
        for key, value in content.items():
            OrderedDict.__setitem__(instance, key, value)
    elif base is defaultdict:
        defaultdict.__init__(instance, content.default_factory, content)
    elif base is deque:
        deque.__init__(instance, content, content.maxlen)
    else:
        (dict if base is Counter else base).__init__(instance, content)
    return instance

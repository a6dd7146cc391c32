"""Which namespaces are allowed, and which of them a listing asks for."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile

from .records import GetOp, ListNamespacesOp, MatchCondition, Namespace, Op, PutOp, SearchOp


class InvalidNamespaceError(ValueError):
    pass


def check_labels(namespace: Namespace) -> None:
    for label in namespace:
        if not isinstance(label, str):
            fault = f"must be strings, but got {type(label).__name__}"
        elif not label:
            fault = "cannot be empty strings"
        elif "." in label:
            # Our stores could hold it, but the program would then fail on LangGraph's.
            fault = "cannot contain periods ('.')"
        else:
            continue
        raise InvalidNamespaceError(f"Invalid label {label!r} in {namespace!r}. Namespace labels {fault}.")


def check_writable(namespace: Namespace) -> None:
    if not namespace:
        raise InvalidNamespaceError("Namespace cannot be empty. Give at least one label, as in ('notes',).")
    check_labels(namespace)
    if namespace[0] == "langgraph":
        raise InvalidNamespaceError(f"The root label of {namespace!r} is reserved. Start with another label.")


def validate_op_namespace(op: Op) -> None:
    """For stores that join labels with dots, since an op given straight to `batch` has not been checked."""
    if isinstance(op, (GetOp, PutOp, SearchOp)):
        check_labels(op[0])
    else:
        for condition in op.match_conditions or ():
            check_labels(condition.path)


def fixed_prefix(op: ListNamespacesOp) -> Namespace:
    """Labels that every listed namespace starts with."""
    path = next((each.path for each in op.match_conditions or () if each.match_type == "prefix"), ())
    return tuple(takewhile(lambda label: label != "*", path))


def listed(op: ListNamespacesOp, namespaces: Iterable[Namespace]) -> list[Namespace]:
    for condition in op.match_conditions or ():
        namespaces = [namespace for namespace in namespaces if _meets(namespace, condition)]
    return sorted({namespace[: op.max_depth] for namespace in namespaces})[op.offset : op.offset + op.limit]


def _meets(namespace: Namespace, condition: MatchCondition) -> bool:
    spare = len(namespace) - len(condition.path)
    labels = namespace if condition.match_type == "prefix" else namespace[spare:]
    return spare >= 0 and all(wanted in ("*", label) for wanted, label in zip(condition.path, labels, strict=False))

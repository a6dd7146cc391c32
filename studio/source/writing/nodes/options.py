"""Writes a node's retry, cache and defer options into its `add_node` call."""

import ast

from studio.source.edits import SetCache, SetDefer, SetRetry
from studio.source.reading.calls import BuilderCall
from studio.source.reading.node_options import CACHE, RETRY, Policy, is_deferred
from studio.source.splicing.bracketed_items import append_item, drop_items
from studio.source.syntax.document import SourceError
from studio.source.syntax.names import argument
from studio.source.writing.nodes.pauses import compile_calls
from studio.source.writing.workbench import Workbench


def set_retry(work: Workbench, edit: SetRetry) -> None:
    _set_policy(work, work.builder.named_call(edit.name), RETRY, edit.attempts, is_on=edit.attempts is not None)


def set_cache(work: Workbench, edit: SetCache) -> None:
    _set_policy(work, work.builder.named_call(edit.name), CACHE, edit.seconds, is_on=edit.cached)
    # A policy does nothing until the graph has a cache to keep results in.
    for code in compile_calls(work) if edit.cached else ():
        if isinstance(code.syntax, ast.Call) and not (code.argument(None, "cache") or code.argument(None, None)):
            page = work.page_of(code)
            cache = page.imports.require("langgraph.cache.memory", "InMemoryCache")
            append_item(page.draft, code.syntax, f"cache={cache}()")


def set_defer(work: Workbench, edit: SetDefer) -> None:
    call = work.builder.named_call(edit.name)
    if is_deferred(call) != edit.deferred:
        _set_keyword(work, call.syntax, "defer", "True" if edit.deferred else None)


def _set_policy(work: Workbench, call: BuilderCall, policy: Policy, number: int | None, *, is_on: bool) -> None:
    if number is not None and number < 1:
        raise SourceError(call.place, f"{policy.setting} cannot be {number}. Choose 1 or more.")
    given, (made, present) = policy.given(call), policy.read(call)
    keyword = next((each.arg for each in call.syntax.keywords if each.value is given), None) or policy.keywords[0]
    if not is_on:
        _set_keyword(work, call.syntax, keyword, None)
    elif made and number == present:
        return
    elif made and made is given:
        _set_keyword(work, made, policy.setting, None if number is None else str(number))
    else:
        # A policy in a variable may serve other nodes, so this node gets one of its own, otherwise the same.
        settings = [call.document.code(each) for each in made.keywords if each.arg != policy.setting] if made else []
        settings += [] if number is None else [f"{policy.setting}={number}"]
        maker = work.home.imports.require("langgraph.types", policy.maker, before=call.place.line)
        _set_keyword(work, call.syntax, keyword, f"{maker}({', '.join(settings)})")


def _set_keyword(work: Workbench, call: ast.Call, keyword: str, value: str | None) -> None:
    draft, given = work.home.draft, argument(call, None, keyword)
    if given and value:
        draft.rewrite(given, value)
    elif given:
        drop_items(draft, [given])
    elif value:
        append_item(draft, call, f"{keyword}={value}")

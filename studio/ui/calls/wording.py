"""Calls and their totals, in the words that the window uses for them."""

from engine.checkpoint.call_records import Call
from studio.runner.threads.calls import Totals
from studio.wording import counted


def tokens_text(input: int, output: int) -> str:
    return f"{input:,} → {output:,}" if input or output else ""


def spent_text(totals: Totals) -> str:
    return counted(totals.tokens, "token") if totals.tokens else ""


def totals_text(totals: Totals) -> str:
    recorded = f"{totals.recorded_calls:,} recorded" if totals.recorded_calls else ""
    pinned = f"{totals.pinned_calls:,} pinned" if totals.pinned_calls else ""
    return " · ".join(filter(None, (counted(totals.calls, "call"), recorded, pinned, spent_text(totals))))


def standing_of(call: Call) -> tuple[str, str]:
    """Where its reply came from and how it ended, and the tone to say that in."""
    if call.is_pinned:
        return "pinned", "violet"
    source = "recorded" if call.reused else "live"
    if call.ending == "replied":
        return source, "violet" if call.reused else "green"
    return (f"{source}, failed", "red") if call.ending == "failed" else (f"{source}, asked", "amber")

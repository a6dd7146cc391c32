"""A made-up shop: its orders, its handbook, and the tools that read them."""

from typing import Any

from langchain_core.tools import tool

ORDERS: dict[int, dict[str, Any]] = {
    1182: {"total": 140.0, "status": "delivered", "item": "Table lamp"},
    1190: {"total": 32.5, "status": "in transit", "item": "Linen napkins"},
}
HANDBOOK = {
    "deliver": "Delivery takes two to four working days.",
    "parcel": "You can follow a parcel from the link in your confirmation.",
    "address": "An address can be changed until the order is packed.",
}


@tool
def find_order(number: int) -> dict[str, Any]:
    """Look up an order by its number."""
    return ORDERS.get(number, {"status": "not found"})


@tool
def read_handbook(topic: str) -> str:
    """Read what the handbook says on a topic."""
    return HANDBOOK.get(topic, "The handbook says nothing on that.")


TOOLS = [find_order, read_handbook]

"""An invoice, with three planted bugs. None of them raises an error. docs/tutorial.md finds them.

A kettle and four mugs cost 60. The coupon takes off 10, and shipping adds 5, so the customer should pay 55.
"""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph

PRICES = {"kettle": 40, "mug": 5}
KILOS = {"kettle": 1.2, "mug": 0.3}
COUPONS = {"WELCOME": 10}


class Line(TypedDict):
    item: str
    amount: int


class Order(TypedDict, total=False):
    cart: dict[str, int]
    coupon: str
    discount: int
    kilos: float
    lines: Annotated[list[Line], operator.add]
    charged: Annotated[int, operator.add]


class Contents(TypedDict):
    cart: dict[str, int]


class Parcel(Contents, total=False):
    kilos: float
    lines: Annotated[list[Line], operator.add]


def price(state: Order) -> Order:
    """One line for each item."""
    return {"lines": [{"item": item, "amount": PRICES[item] * count} for item, count in state["cart"].items()]}


def coupon(state: Order) -> dict[str, int]:
    """Look up the discount."""
    return {"discont": COUPONS.get(state.get("coupon", ""), 0)}


def weigh(state: Parcel) -> Order:
    """Add up the kilos."""
    return {"kilos": round(sum(KILOS[item] * count for item, count in state["cart"].items()), 1)}


def postage(state: Parcel) -> Order:
    """Add a line for shipping."""
    return {"lines": [{"item": "shipping", "amount": 5 if state["kilos"] < 5 else 12}]}


def pack(state: Order) -> None:
    """Tell the warehouse."""
    print(f"Packing {state['kilos']} kg")


def charge(state: Order) -> Order:
    """Take the payment."""
    total = sum(line["amount"] for line in state["lines"]) - state.get("discount", 0)
    print(f"Charging {total}")
    return {"charged": total}


parcel = StateGraph(Parcel)
parcel.add_node("weigh", weigh)
parcel.add_node("postage", postage)
parcel.add_edge(START, "weigh")
parcel.add_edge("weigh", "postage")

builder = StateGraph(Order)
builder.add_node("price", price)
builder.add_node("coupon", coupon)
builder.add_node("shipping", parcel.compile())
builder.add_node("pack", pack)
builder.add_node("charge", charge)
builder.add_edge(START, "price")
builder.add_edge("price", "coupon")
builder.add_edge("price", "shipping")
builder.add_edge("shipping", "pack")
builder.add_edge("coupon", "charge")
builder.add_edge("pack", "charge")
builder.add_edge("charge", END)

graph = builder.compile()

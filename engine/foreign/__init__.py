"""LangGraph's checkpoint format, read and written. None of this is loaded for a history in our own format.

LangGraph keeps what is due in channels beside the state's keys (`layout`), where we keep routes. `translation` turns
the one into the other, for a running graph and for an import alike. `history` and `journal` put a saver of LangGraph's
kind behind the two classes through which the run loop reads and writes.
"""

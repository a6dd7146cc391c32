"""The widget that shows a graph. It knows nothing of runs or source files: it is told, and it asks by signal."""

from studio.ui.canvas.board_view import TEMPLATE_MIME
from studio.ui.canvas.canvas import Canvas
from studio.ui.canvas.marks import Marks, NodeMark
from studio.ui.canvas.parts import Spot

__all__ = ["TEMPLATE_MIME", "Canvas", "Marks", "NodeMark", "Spot"]

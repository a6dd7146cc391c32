"""The code pane."""

from studio.ui.editor.pane import CodePane

__all__ = ["CodePane"]

"""A line above the canvas for what the person should know. It never blocks."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QSizePolicy

from studio.ui.widgets.parts import button, caption, paragraph, restyle, row

Offer = tuple[str, Callable[[], None]]


class NoticeBar(QFrame):
    """A complaint stays until it is dismissed. Beneath it may lie a statement, which stays while it is true."""

    def __init__(self) -> None:
        super().__init__()
        self._complaint = self._statement = self._tone = ""
        self._offer: Offer | None = None
        self._link: Offer | None = None
        self.link = button("", lambda: self._link and self._link[1](), "link")
        self.text, self.button = paragraph(), button("Dismiss", self._act, "link")
        self.setProperty("role", "notice")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        layout = row(self.text, self.link, self.button, spacing=16, margins=(16, 8, 16, 8))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def complain(self, text: str, link: Offer | None = None) -> None:
        self._complaint, self._link, self._tone = text[:1_000], link, "red"
        self._redraw()

    def tell(self, text: str, link: Offer | None = None) -> None:
        """News that is no fault, but should stay until it has been read."""
        self._complaint, self._link, self._tone = text[:1_000], link, "violet"
        self._redraw()

    def withdraw(self, beginning: str) -> None:
        if self._complaint.startswith(beginning):
            self.dismiss()

    def dismiss(self) -> None:
        self.complain("")

    def state(self, text: str, offer: Offer | None = None) -> None:
        self._statement, self._offer = text, offer
        self._redraw()

    def _act(self) -> None:
        if self._complaint:
            self.dismiss()
        elif self._offer:
            self._offer[1]()

    def _redraw(self) -> None:
        self.text.setText(self._complaint or self._statement)
        offered = self._offer[0] if self._offer else ""
        self.button.setText("Dismiss" if self._complaint else offered)
        self.button.setAccessibleName(self.button.text())
        self.button.setVisible(bool(self.button.text()))
        self.link.setText(caption(self._link[0]) if self._link else "")
        self.link.setAccessibleName(self._link[0] if self._link else "")
        self.link.setVisible(self._link is not None)
        restyle(self, tone=self._tone if self._complaint else "violet")
        self.setVisible(bool(self.text.text()))

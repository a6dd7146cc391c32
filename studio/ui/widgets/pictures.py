"""Decodes the images that messages carry. Only bitmaps are read: an SVG could name a file or an address."""

from functools import lru_cache

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QImage, QImageReader

FORMATS = ("png", "jpeg", "gif", "webp")
LARGEST_FILE = 10_000_000

_MOST_PIXELS = 50_000_000


@lru_cache(maxsize=64)
def thumbnail(base64: str, side: int) -> QImage | None:
    """The image, no more than `side` pixels wide or high, or None if it is too large or cannot be read."""
    if len(base64) > LARGEST_FILE * 2:
        return None
    file = QBuffer()
    file.setData(QByteArray.fromBase64(base64.encode(errors="replace")))
    reader = QImageReader(file)
    if bytes(reader.format().data()).decode() not in FORMATS:
        return None
    size = reader.size()
    if size.width() * size.height() > _MOST_PIXELS:
        return None
    if max(size.width(), size.height()) > side:
        reader.setScaledSize(size.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1)))
    reader.setAutoTransform(True)
    image = reader.read()
    return None if image.isNull() else image

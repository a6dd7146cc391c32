"""Where the files that ship with the app are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
EXAMPLES = _ROOT / "projects"
ICON = RESOURCES / "icons" / "stepgraph.svg"

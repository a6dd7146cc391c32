"""Sets Stepgraph up in `.venv` beside this file, the first time, and then starts it.

python start.py [ARGUMENTS]    runs `stepgraph ARGUMENTS`; with none, the window opens
python start.py test [...]     runs the tests
"""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin")


def call(*command: object) -> int:
    try:
        return subprocess.call([str(part) for part in command])
    except KeyboardInterrupt:
        return 130


def install(extra: str) -> None:
    """Does nothing if it has been done for this very `pyproject.toml`."""
    wanted, receipt = (ROOT / "pyproject.toml").read_bytes(), ENVIRONMENT / f"installed{extra}"
    if receipt.exists() and receipt.read_bytes() == wanted:
        return
    print(f"Installing Stepgraph in {ENVIRONMENT}. This takes a minute, once.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")) and call(sys.executable, "-m", "venv", ENVIRONMENT):
        sys.exit("Python could not make a virtual environment. On Debian and Ubuntu: sudo apt install python3-venv")
    if call(PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}{extra}"):
        sys.exit("pip could not install Stepgraph. Its own message is above.")
    receipt.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if sys.hexversion < 0x030B0000:
        sys.exit(f"Stepgraph needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if arguments[:1] == ["test"]:
        install("[test]")
        return call(PROGRAMS / "python", ROOT / "tests" / "run.py", *arguments[1:])
    install("")
    return call(PROGRAMS / "stepgraph", *arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

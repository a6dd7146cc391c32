"""Chooses the command that opens a file in the person's own editor."""

import os
import shlex
import shutil
import sys
from pathlib import Path, PureWindowsPath

_GOTO, _COLON, _PLUS = ("--goto", "{file}:{line}"), ("{file}:{line}",), ("+{line}", "{file}")
# Only editors with a window of their own: one that needs a terminal would hang unseen.
_ARGUMENTS = {
    **dict.fromkeys(("code", "code-insiders", "codium", "cursor", "windsurf"), _GOTO),
    **dict.fromkeys(("subl", "sublime_text", "zed"), _COLON),
    **dict.fromkeys(("gvim", "mvim", "emacs", "gedit", "gnome-text-editor", "geany", "pluma", "xed", "bbedit"), _PLUS),
    **dict.fromkeys(("pycharm", "pycharm64", "charm", "idea", "kate", "mate"), ("--line", "{line}", "{file}")),
    "notepad++": ("-n{line}", "{file}"),
}
_IN_TERMINAL = {"-nw", "--no-window-system"}


def editor_command(file: Path, line: int) -> list[str] | None:
    for setting in (os.environ.get("VISUAL", ""), os.environ.get("EDITOR", ""), "code"):
        program, *options = _words(setting) or [""]
        arguments = _ARGUMENTS.get(PureWindowsPath(program).stem.lower())
        if arguments and _IN_TERMINAL.isdisjoint(options) and (found := shutil.which(program)):
            # Windows passes a batch file's arguments through its shell, which would act on these characters.
            if found.lower().endswith((".cmd", ".bat")) and set(str(file)) & set("&|<>^%"):
                continue
            return [found, *options, *(each.format(file=file, line=line) for each in arguments)]
    return _system_command(file)


def _system_command(file: Path) -> list[str] | None:
    """The default for plain text. The default for a `.py` file may well be to run it."""
    if sys.platform == "win32":
        return ["notepad.exe", str(file)]
    if sys.platform == "darwin":
        return ["open", "-t", str(file)]
    if shutil.which("gtk-launch") and shutil.which("xdg-mime"):
        return ["sh", "-c", 'exec gtk-launch "$(xdg-mime query default text/plain)" "$1"', "sh", str(file)]
    return None


def _words(command: str) -> list[str]:
    try:
        return [word.strip('"') for word in shlex.split(command, posix=sys.platform != "win32")]
    except ValueError:
        return []

"""Infers from an error's message which package or variable the project lacks, and says how to supply it."""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from studio.project.interpreters import Interpreter, text_of
from studio.project.project import Project

_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '([\w.]+)'")
_PIP_HINT = re.compile(r"(?:Import|ModuleNotFound)Error: .*?pip install (?:-\S+ )*[\"']?(\w[\w-]*)", re.DOTALL)
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "faiss": "faiss-cpu",
    "fitz": "pymupdf",
    "git": "gitpython",
    "google.genai": "google-genai",
    "google.generativeai": "google-generativeai",
    "jwt": "pyjwt",
    "PIL": "pillow",
    "psycopg": "psycopg[binary]",
    "psycopg2": "psycopg2-binary",
    "sklearn": "scikit-learn",
    "tavily": "tavily-python",
    "yaml": "pyyaml",
}
_BROUGHT_BY_LANGGRAPH = ("langchain-core", "pydantic", "typing-extensions")

_UNSET = re.compile(r"KeyError: '([A-Z_][A-Z0-9_]*)'")
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)*_(?:KEY|TOKEN|SECRET|PASSWORD|URL|URI|ENDPOINT|ID)\b")
_SAYS_MISSING = re.compile(r"environment|\.env|missing|not (?:set|found|provided)|must be set|required", re.IGNORECASE)
_SAYS_UNAUTHORISED = re.compile(r"\w*AuthenticationError: |TypeError: \W?(Could not resolve|Anthropic) authentication")
_CLIENT = re.compile(r"site-packages[/\\](?:langchain_)?(openai|anthropic|groq)[/\\]")


@dataclass(frozen=True)
class MissingPackage:
    name: str
    command: str
    """For this system's shell."""

    @property
    def advice(self) -> str:
        return f"This Python lacks {self.name}. Install it with:"


@dataclass(frozen=True)
class MissingVariable:
    name: str
    advice: str


def missing_package(message: str, project: Project) -> MissingPackage | None:
    if module := _NO_MODULE.match(message):
        name = _distribution_of(module[1], project)
    else:
        name = hint[1] if (hint := _PIP_HINT.match(message)) else None
    if name is None:
        return None
    return MissingPackage(name, _as_typed(_install_command(name, project)))


def own_install_command(*names: str) -> str:
    """For Stepgraph's own interpreter, which is seldom the one that a bare `pip` belongs to."""
    return _as_typed([*_installer(Interpreter(Path(sys.executable))), *names])


def missing_variable(message: str, traceback: str, project: Project) -> MissingVariable | None:
    if (unset := _UNSET.match(message)) and "environ" in traceback:
        name = unset[1]
    elif (named := _VARIABLE.search(message)) and _SAYS_MISSING.search(message):
        name = named[0]
    elif _SAYS_UNAUTHORISED.match(message) and (client := _CLIENT.search(traceback)):
        name = f"{client[1].upper()}_API_KEY"
    else:
        return None
    if file := project.env_file():
        verb = "Correct it in" if project.variables().get(name) else f"Add a line {name}=… to"
        way_out = f"{verb} {file}."
    elif project.variables():
        way_out = f'Give it under "env" in {project.path}.'
    else:
        way_out = f'Put it in a file .env, and add "env": ".env" to {project.path}, which names no such file.'
    return MissingVariable(name, f"The code needs a valid {name}. {way_out}")


def _distribution_of(module: str, project: Project) -> str | None:
    """None where installing is no cure: for the project's own modules, and for a part that a package no longer has."""
    top = module.partition(".")[0]
    own = (folder / name for folder in project.import_paths() for name in (top, f"{top}.py"))
    if module in _DISTRIBUTIONS:
        return _DISTRIBUTIONS[module]
    if top in sys.stdlib_module_names or any(map(Path.exists, own)):
        return None
    # Other distributions add their savers and stores to this namespace.
    if module.startswith(("langgraph.checkpoint.", "langgraph.store.")):
        return f"langgraph-checkpoint-{module.split('.')[2]}"
    return None if "." in module or top == "google" else top.replace("_", "-")


def _as_typed(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _installer(interpreter: Interpreter) -> list[str]:
    python = str(interpreter.python)
    return [python, "-m", "pip", "install"] if interpreter.has_pip else ["uv", "pip", "install", "--python", python]


def _install_command(name: str, project: Project) -> list[str]:
    """Where the project declares the package, all that it declares is installed, in the versions that it asks for."""
    interpreter = project.interpreter()
    pip = _installer(interpreter)
    spellings = "[-_.]".join(map(re.escape, name.partition("[")[0].split("-")))
    if name in _BROUGHT_BY_LANGGRAPH:
        spellings = f"(?:{spellings}|langgraph|langchain)"
    declaration = re.compile(rf"""(?:^|["'])[ \t]*{spellings}(?![\w.-])""", re.IGNORECASE | re.MULTILINE)
    for file in _declaring_files(project):
        if not declaration.search(text_of(file)):
            continue
        if file.suffix == ".txt":
            return [*pip, "-r", str(file)]
        if (file.parent / "uv.lock").is_file() and interpreter.prefix == file.parent / ".venv":
            return ["uv", "sync", "--inexact", "--project", str(file.parent)]
        return [*pip, "-e", str(file.parent)]
    return [*pip, name]


def _declaring_files(project: Project) -> Iterator[Path]:
    return (folder / name for folder in project.folders() for name in ("requirements.txt", "pyproject.toml"))

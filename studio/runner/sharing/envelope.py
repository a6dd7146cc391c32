"""The outside of a thread file: gzip around two lines of JSON, a heading and the contents that it vouches for."""

import gzip
import json
import zlib
from hashlib import sha256
from pathlib import Path
from typing import Any

from studio.errors import StepgraphError

VERSION = 1
MOST_BYTES = 100_000_000
"""Of a file, packed or unpacked, and of all that its patches repeat."""

_NAME = "stepgraph thread"
_LONGEST_HEADING = 1_000
_ASK_AGAIN = "Ask for another copy."


class InvalidContents(ValueError):
    """Why contents are not those of a thread file, in words that follow a colon."""


def packed_file(contents: object) -> bytes:
    body = json.dumps(contents, default=vars, separators=(",", ":"), allow_nan=False).encode()
    if len(body) > MOST_BYTES:
        raise InvalidContents(f"it takes more than {MOST_BYTES // 10**6} MB")
    heading = json.dumps({"format": _NAME, "version": VERSION, "sha256": sha256(body).hexdigest()})
    return gzip.compress(heading.encode() + b"\n" + body, compresslevel=6, mtime=0)


def unpacked_file(file: Path) -> Any:
    # Reading a pipe or a device might never end.
    if not file.is_file():
        raise StepgraphError(f"{file}: there is no such file.")
    too_large = StepgraphError(f"{file}: this is larger than a thread file may be ({MOST_BYTES // 10**6} MB).")
    try:
        if file.stat().st_size > MOST_BYTES:
            raise too_large
        with gzip.open(file) as stream:
            checksum = _checksum_in(stream, file)
            body = stream.read(MOST_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged(file, "it was cut short or changed on its way") from error
    except OSError as error:
        raise StepgraphError(f"{file}: cannot be read ({error.strerror}).") from error
    if len(body) > MOST_BYTES:
        raise too_large
    if sha256(body).hexdigest() != checksum:
        raise damaged(file, "its contents do not match its checksum")
    try:
        return json.loads(body, parse_constant=_refuse_constant)
    except RecursionError:
        raise damaged(file, "it is nested too deeply") from None
    except ValueError as error:
        raise damaged(file, "its contents are not JSON") from error


def damaged(file: Path, cause: str) -> StepgraphError:
    return StepgraphError(f"{file}: this thread file is damaged: {cause}. {_ASK_AGAIN}")


def _checksum_in(stream: gzip.GzipFile, file: Path) -> object:
    try:
        heading = json.loads(stream.readline(_LONGEST_HEADING))
    except (gzip.BadGzipFile, RecursionError, ValueError):
        heading = None
    match heading:
        case {"format": name, "version": int(version)} if name == _NAME and version > VERSION:
            raise StepgraphError(
                f"{file}: this thread file has format {version}, and this Stepgraph reads format {VERSION}. "
                "Upgrade Stepgraph to open it."
            )
        case {"format": name, "version": version, "sha256": checksum} if (name, version) == (_NAME, VERSION):
            return checksum
    raise StepgraphError(f"{file}: this is not a thread file, or its start is damaged. {_ASK_AGAIN}")


def _refuse_constant(name: str) -> None:
    raise ValueError(name)

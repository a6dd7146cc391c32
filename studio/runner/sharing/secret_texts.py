"""Finds secrets in text: values that are known to be secret, however they are spelled, and the shapes of keys."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, takewhile
from operator import eq
from pathlib import Path
from urllib.parse import quote, quote_plus

from engine.secret_names import SECRET_NAME, SHORTEST_SECRET

MARK = "[removed]"

# A variable's name says more than a key's: OPENAI_KEY is a secret, and a dict's "sort_key" is not.
_SECRET_VARIABLE = re.compile(rf"{SECRET_NAME.pattern}|_(key|pass|passwd|passphrase|pwd)$|(^|_)secret_", re.I)
_PASSWORD_IN_URL = r"://[^\s/:@]{0,200}:(?P<secret>[^\s/@]{1,500})@"
_NAME = SECRET_NAME.pattern.removesuffix("$")
_ALONE = r"(?<![A-Za-z0-9])"
_KEYS = (
    r"[sp]k-(?=[\w-]{0,40}\d)[\w-]{20,}",
    r"(?:[sr]k_(?:live|test)|gh[pousr]|github_pat|lsv2_(?:pt|sk)|whsec)_\w{20,}",
    r"(?:hf|gsk|r8|npm)_[A-Za-z0-9]{30,}",
    r"(?:xox[abeprs]|xai|tvly|pplx|glpat|pypi)-(?=[\w-]{0,40}\d)[\w-]{20,}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    r"AIza[\w-]{35}(?![\w+/-])",
    r"eyJ[\w-]{8,500}\.eyJ[\w-]{8,}\.[\w-]*",
)
_SHAPES = {
    "Text shaped like a key": f"{_ALONE}(?P<secret>{'|'.join(_KEYS)})",
    "A private key": r"(?s)(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\Z))",
    "A password in a URL": _PASSWORD_IN_URL,
    "An Authorization header": r"\b(?:Bearer|Basic) (?P<secret>(?=[\w.~+/-]{0,40}[\d=])[\w.~+/-]{12,}=*)",
    # As in a printed dict, a call in a traceback, or the JSON of a tool's arguments.
    "Quoted text after a secret's name": (
        rf"""(?i){_NAME}\\?["']?\s?[:=]\s?\\?(?P<mark>["'])(?P<secret>(?:(?!\\?(?P=mark))\\?.){{1,4000}})"""
    ),
    "Text after a secret's name": rf"(?i){_NAME}(?:=|: )(?P<secret>(?=[\w.~+/%-]{{0,40}}\d)[\w.~+/%-]{{8,}}=*)",
}
_PATTERNS = {what: re.compile(shape) for what, shape in _SHAPES.items()}
_CUT = re.compile(r"…|\.\.\.|\Z")


class SecretTexts:
    def __init__(self, variables: Iterable[Mapping[str, str]], home: Path) -> None:
        self.removed: set[str] = set()
        """What has been found, in words."""
        self._known: dict[str, str] = {}
        for name, value in (pair for each in variables for pair in each.items()):
            in_url = re.search(_PASSWORD_IN_URL, value)
            if secret := value if _SECRET_VARIABLE.search(name) else in_url and in_url["secret"]:
                self.learn(secret, f"The value of {name}")
        spellings = "|".join(map(re.escape, {str(home), home.as_posix(), json.dumps(str(home))[1:-1]}))
        self._home = re.compile(rf"(?<![\w.~])(?:{spellings})(?![\w-]|\.\w)") if home.name else None
        self._sought = -1
        self.seek_what_was_learnt()

    def learn(self, secret: str, what: str) -> None:
        if len(secret) >= SHORTEST_SECRET and MARK not in secret:
            self._known.setdefault(secret, what)

    def seek_what_was_learnt(self) -> bool:
        """False if there is nothing new to look for."""
        if self._sought == len(self._known):
            return False
        self._sought = len(self._known)
        self._by_start: dict[str, dict[str, str]] = {}
        for secret, what in self._known.items():
            for spelling in _spellings(secret):
                if len(spelling) >= SHORTEST_SECRET:
                    self._by_start.setdefault(spelling[:SHORTEST_SECRET], {}).setdefault(spelling, what)
        self._starts = re.compile(_any_of(sorted(self._by_start)) if self._by_start else "(?!)")
        return True

    def cleaned(self, text: str) -> str:
        if len(text) >= SHORTEST_SECRET:
            # All are found before any is replaced, so that one secret inside another leaves nothing of either.
            text = _without(text, sorted([*self._known_in(text), *self._shapes_in(text)]))
        if self._home and self._home.search(text):
            self.removed.add("The path of the home folder")
            return self._home.sub("~", text)
        return text

    def _known_in(self, text: str) -> Iterator[tuple[int, int]]:
        found = self._starts.search(text)
        while found:
            start = found.start()
            for spelling, what in self._by_start[found[0]].items():
                length = sum(takewhile(bool, map(eq, spelling, text[start : start + len(spelling)])))
                # A title or a preview may have cut it short.
                if length == len(spelling) or _CUT.match(text, start + length):
                    self.removed.add(what)
                    yield start, start + length
            found = self._starts.search(text, start + 1)

    def _shapes_in(self, text: str) -> Iterator[tuple[int, int]]:
        for what, pattern in _PATTERNS.items():
            for found in pattern.finditer(text):
                if (secret := found["secret"]) != MARK:
                    self.removed.add(self._known.get(secret, what))
                    yield found.span("secret")


def _spellings(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="surrogatepass")
    yield from (secret, json.dumps(secret)[1:-1], repr(secret)[1:-1], repr(raw)[2:-1], " ".join(secret.split()))
    yield from (quote(raw), quote(raw, safe=""), quote_plus(raw), raw.hex())
    # Bytes are searched as Latin-1.
    yield from (secret.encode(codec, "surrogatepass").decode("latin-1") for codec in ("utf-8", "utf-16-le"))
    for skipped in range(3):
        # Wherever it starts in a longer run of base64, one of these is in step with it.
        yield b64encode(raw[skipped : len(raw) - (len(raw) - skipped) % 3]).decode()


def _any_of(words: list[str]) -> str:
    """A pattern for sorted words of one length. It branches letter by letter, so thousands cost little."""
    if len(words) == 1:
        return re.escape(words[0])
    groups = groupby(words, lambda word: word[0])
    return f"(?:{'|'.join(re.escape(first) + _any_of([word[1:] for word in rest]) for first, rest in groups)})"


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    pieces: list[str] = []
    reached = 0
    for start, stop in spans:
        if start > reached or not pieces:
            pieces += [text[reached:start], MARK]
        reached = max(reached, stop)
    return "".join([*pieces, text[reached:]]) if pieces else text

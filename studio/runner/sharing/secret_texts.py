"""Finds secrets in text: values that are known to be secret, however they are encoded, and the shapes of keys.

Each known secret is expanded into its spellings (escaped, URL-quoted, hex, base64), which are indexed by their first
characters. A text is scanned in overlapping blocks for those prefixes and for the shapes, and each block's candidates
are cached. Every candidate is then checked against the whole text, and the spans that match are replaced together.
"""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby, takewhile
from operator import eq
from pathlib import Path
from urllib.parse import quote, quote_plus

from engine.secret_names import SECRET_NAME, SHORTEST_SECRET, SUSPECT_VARIABLE, secrets_among

MARK = "[removed]"

_NAME = SECRET_NAME.pattern.removesuffix("$")
_ALONE = r"(?<![A-Za-z0-9])"
_KEYS = (
    r"[sp]k-(?=[\w-]{0,40}\d)[\w-]{20,}",
    r"(?:[sr]k_(?:live|test)|gh[pousr]|github_pat|lsv2_(?:pt|sk)|whsec)_\w{20,}",
    r"(?:hf|gsk|r8|npm)_[A-Za-z0-9]{30,}",
    r"(?:xox[abeprs]|xai|tvly|pplx|glpat|pypi)-(?=[\w-]{0,40}\d)[\w-]{20,}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    r"AIza[\w-]{35}(?![\w+/-])",
    r"eyJ[\w-]{8,500}\.eyJ[\w-]{8,}(?:\.[\w-]+)?",
)
_SHAPES = {
    "Text shaped like a key": f"{_ALONE}(?P<secret>{'|'.join(_KEYS)})",
    "A private key": r"(?s)(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\Z))",
    "A password in a URL": r"://[^\s/:@]{0,200}:(?P<secret>[^\s/@]{1,500})@",
    "An Authorization header": r"\b(?:Bearer|Basic) (?P<secret>(?=[\w.~+/-]{0,40}[\d=])[\w.~+/-]{12,}=*)",
    # As in a printed dict, a call in a traceback, or the JSON of a tool's arguments.
    "Quoted text after a secret's name": (
        rf"""(?i){_NAME}\\?["']?\s?[:=]\s?\\?(?P<mark>["'])(?P<secret>(?:(?!\\?(?P=mark))\\?.)+)"""
    ),
    "Text after a secret's name": rf"(?i){_NAME}(?:=|: )(?P<secret>(?=[\w.~+/%-]{{0,40}}\d)[\w.~+/%-]{{8,}}=*)",
}
_PATTERNS = {what: re.compile(shape) for what, shape in _SHAPES.items()}
# A text that grows at each step is searched only where it is new. Any shape is recognised within the overlap.
_BLOCK, _OVERLAP = 2_000, 800
_CUT = re.compile(r"…|\.\.\.|\Z")


class SecretTexts:
    def __init__(self, variables: Iterable[Mapping[str, str]], home: Path) -> None:
        self.removed: set[str] = set()
        """What has been found, in words."""
        self._known: dict[str, str] = {}
        for name, value in (pair for each in variables for pair in each.items()):
            in_urls = _PATTERNS["A password in a URL"].findall(value)
            for secret in [value] if SUSPECT_VARIABLE.search(name) else [*in_urls, *secrets_among([(name, value)])]:
                self.learn(secret, f"The value of {name}")
        self._homes = {str(home), home.as_posix(), json.dumps(str(home))[1:-1]} if home.name else set()
        self._home = re.compile(rf"(?<![\w.~])(?:{'|'.join(map(re.escape, self._homes))})(?![\w-]|\.\w)")
        self._indexed = -1
        self.index_new_secrets()

    def learn(self, secret: str, what: str) -> None:
        if len(secret) >= SHORTEST_SECRET and MARK not in secret:
            self._known.setdefault(secret, what)

    def index_new_secrets(self) -> bool:
        """False if there is nothing new to look for."""
        if self._indexed == len(self._known):
            return False
        self._indexed = len(self._known)
        self._by_start: dict[str, dict[str, str]] = {}
        for secret, what in self._known.items():
            for spelling in _spellings(secret):
                if len(spelling) >= SHORTEST_SECRET:
                    self._by_start.setdefault(spelling[:SHORTEST_SECRET], {}).setdefault(spelling, what)
        self._starts = re.compile(_any_of(sorted(self._by_start)) if self._by_start else "(?!)")
        self._candidates = lru_cache(maxsize=4_096)(self._find_candidates)
        return True

    def cleaned(self, text: str) -> str:
        spans = [
            span
            for offset in range(0, len(text), _BLOCK)
            for what, start in self._candidates(text[offset : offset + _BLOCK + _OVERLAP])
            for span in (self._shape_at(text, offset + start, what) if what else self._known_at(text, offset + start))
        ]
        # All are found before any is replaced, so that one secret inside another leaves nothing of either.
        text = _without(text, sorted(spans))
        if any(spelling in text for spelling in self._homes):
            text, count = self._home.subn("~", text)
            if count:
                self.removed.add("The path of the home folder")
        return text

    def _find_candidates(self, block: str) -> list[tuple[str, int]]:
        """Where a secret may start, with the name of its shape unless it is a known one."""
        candidates = [(what, found.start()) for what, pattern in _PATTERNS.items() for found in pattern.finditer(block)]
        found = self._starts.search(block)
        while found:
            candidates.append(("", found.start()))
            found = self._starts.search(block, found.start() + 1)
        return candidates

    def _known_at(self, text: str, start: int) -> Iterator[tuple[int, int]]:
        for spelling, what in self._by_start[text[start : start + SHORTEST_SECRET]].items():
            length = sum(takewhile(bool, map(eq, spelling, text[start : start + len(spelling)])))
            # A title or a preview may have cut it short.
            if length == len(spelling) or _CUT.match(text, start + length):
                self.removed.add(what)
                yield start, start + length

    def _shape_at(self, text: str, start: int, what: str) -> Iterator[tuple[int, int]]:
        if (found := _PATTERNS[what].match(text, start)) and found["secret"] != MARK:
            self.removed.add(self._known.get(found["secret"], what))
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

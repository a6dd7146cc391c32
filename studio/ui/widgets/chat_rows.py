"""Says what a passage looks like, as rows of styled words, with whatever is long folded."""

from collections.abc import Iterator

from studio.text.markdown import Row, Words, is_safe_link, linked, rows_of, rows_so_far
from studio.values.content import Part
from studio.values.conversation import Passage
from studio.wording import counted

MORE, LESS = "fold:more", "fold:less"
SPEECH_LIMIT, ASIDE_LIMIT = 6_000, 400

_ASIDE_LINES = 8
_GROWTH_PER_UNFOLDING = 5
_NOT_WORTH_FOLDING = 40


class PassageRows:
    """`unfolded` is how often "Show more" was chosen. A reply that was seen to stream `is_whole`, and never cut."""

    def __init__(self, passage: Passage, unfolded: int, *, is_whole: bool) -> None:
        self._passage = passage
        self._growth = _GROWTH_PER_UNFOLDING**unfolded
        self._is_whole = is_whole
        self._hidden = 0
        rows = [self._heading(), *self._offer_of_more()]
        for part in passage.parts:
            rows += [*self._rows(part), *self._offer_of_more()]
        self.rows = (*rows, Row("text", (Words("Show less", (), LESS),))) if unfolded else tuple(rows)

    def _offer_of_more(self) -> Iterator[Row]:
        if self._hidden:
            yield Row("text", (Words(f"Show more ({counted(self._hidden, 'character')} left)", (), MORE),))
            self._hidden = 0

    def _heading(self) -> Row:
        passage = self._passage
        colour = "green" if passage.is_streaming else "violet"
        node = (Words(f"  {passage.node}", ("small", colour)),) if passage.node else ()
        if passage.kind == "tool":
            return Row("text", (Words(self._aside(passage.heading), ("code",)), *node))
        return Row("text", (Words(passage.heading[:200], ("small", "bold", "quiet")), *node))

    def _rows(self, part: Part) -> Iterator[Row]:
        passage = self._passage
        match part.kind:
            case "image":
                yield Row("text", (Words(part.text, ("image",)),))
            case "link":
                link = part.text if is_safe_link(part.text) else ""
                yield Row("text", (Words("Image: ", ("quiet",)), Words(part.text[:200], ("quiet",), link)))
            case "note":
                yield Row("text", (Words(part.text[:200], ("quiet",)),))
            case "reasoning":
                yield Row("text", (Words(self._aside(part.text.strip()), ("italic", "quiet")),), 1, is_quoted=True)
            case _ if passage.failed:
                yield Row("text", (Words(f"Failed: {self._aside(part.text)}", ("code", "red")),))
            case _ if passage.kind == "tool":
                yield Row("text", linked(self._aside(part.text), ("code", "quiet")))
            case _ if passage.is_streaming:
                yield from rows_so_far(part.text)
            case _:
                text = part.text if self._is_whole else self._cut(part.text, SPEECH_LIMIT * self._growth)
                # What a person or a prompt says is shown as it was sent, in which `__init__` is not bold.
                if passage.kind == "ai" or (passage.kind == "human" and "```" in text):
                    yield from rows_of(text)
                else:
                    yield Row("text", linked(text, ("quiet",) if passage.kind == "other" else ()))

    def _aside(self, text: str) -> str:
        """The start of a tool's call or result, or of reasoning. While it streams, its end."""
        limit, lines = ASIDE_LIMIT * self._growth, _ASIDE_LINES * self._growth
        if not self._passage.is_streaming:
            return self._cut(text, len("\n".join(text[:limit].split("\n")[:lines])))
        end = "\n".join(text[-limit:].split("\n")[-lines:])
        return end if end == text else f"{text[:40].partition('(')[0] if self._passage.kind == 'tool' else ''}…{end}"

    def _cut(self, text: str, limit: int) -> str:
        if len(text) <= limit + _NOT_WORTH_FOLDING:
            return text
        self._hidden += len(text) - limit
        return f"{text[:limit]}…"

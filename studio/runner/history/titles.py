"""Names a new thread after its input, as a person would: after its first message, if it has one."""

from engine.checkpoint.masks import with_keys_hidden
from engine.worker.protocol.running import EditState, StartRun
from studio.values.messages import is_conversation, read_message
from studio.values.preview import preview
from studio.values.tags import Tree, payload
from studio.wording import shortened

_LONGEST = 80
# Enough to take in the whole of a key that begins within the title, since only a whole one is hidden.
_READ = 400


def title_for(job: StartRun | EditState) -> str:
    given = job.values if isinstance(job, EditState) else next(iter(job.input), None)
    values = list(given.values()) if isinstance(given, dict) else [given]
    values.sort(key=is_conversation, reverse=True)
    if text := next((text for text in map(_opening_of, values) if text.strip()), None):
        title = " ".join(with_keys_hidden(text[:_READ]).split())[:_LONGEST]
    else:
        title = shortened(with_keys_hidden(preview(given, _READ)), _LONGEST) if given else "No input"
    return title.encode(errors="replace").decode()


def _opening_of(value: Tree) -> str:
    if is_conversation(value):
        return read_message(payload(value)[0]).text
    match value:
        # A message may also be given as bare text, or as a role and a text.
        case str(text) | [[str(), str(text)], *_] | [str(text)]:
            return text
    return ""

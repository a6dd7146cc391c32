"""Names a new thread after its input, as a person would: after its first message, if it has one."""

from engine.worker.protocol import EditState, StartRun
from studio.values.messages import is_conversation, read_message
from studio.values.preview import preview
from studio.values.tags import payload

_LONGEST = 80


def title_for(job: StartRun | EditState) -> str:
    given = job.values if isinstance(job, EditState) else job.input[0] if job.input else None
    values = list(given.values()) if isinstance(given, dict) else [given]
    values.sort(key=is_conversation, reverse=True)
    texts = (read_message(payload(value)[0]).text if is_conversation(value) else value for value in values)
    text = next((text for text in texts if isinstance(text, str) and text.strip()), None)
    title = (
        " ".join(text[: _LONGEST * 4].split())[:_LONGEST] if text else preview(given, _LONGEST) if given else "No input"
    )
    return title.encode(errors="replace").decode()

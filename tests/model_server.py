"""An OpenAI-compatible server on loopback, for the real `langchain-openai` client to talk to.

It gives the replies of its script in order. After those, it makes up a reply that depends on the request alone.
"""

import json
import sys
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

KEY = "sk-loopback-0123456789abcdef"


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[tuple[str, dict], ...] = ()
    """Each is a tool's name and its arguments."""
    status: int = 200
    drop_after: int | None = None
    """The connection is closed after this many chunks, or at once if the reply is not streamed."""
    before_chunk: Callable[[int], object] = lambda index: None
    """Lets a test hold or pace a stream."""


def calling(tool, **arguments):
    return Reply(calls=((tool, arguments),))


class ModelServer(ThreadingHTTPServer):
    """A script's item is a `Reply`, a text, or a function from the request to either. So is `otherwise`."""

    request_queue_size = 256

    def __init__(self, *script, otherwise=None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script, self.otherwise = deque(script), otherwise or made_up_reply
        self.requests = []
        self.is_stopped = False
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.variables = {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY}
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.is_stopped = True
        self.shutdown()
        self.server_close()

    def __exit__(self, *error):
        self.stop()

    def handle_error(self, *request):
        # A run that is stopped hangs up in mid-reply.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*request)

    def dotenv(self):
        return "".join(f"{name}={value}\n" for name, value in self.variables.items())

    def reply_to(self, request):
        self.requests.append(request)
        item = self.script.popleft() if self.script else self.otherwise
        reply = item(request) if callable(item) else item
        return Reply(reply) if isinstance(reply, str) else reply


def made_up_reply(request):
    """Fills in a schema that is asked for, calls the first tool once in each turn, and otherwise echoes."""
    messages, choice = request["messages"], request.get("tool_choice")
    tools = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in request.get("tools", ())}
    if form := request.get("response_format"):
        return Reply(json.dumps(sample_of(form.get("json_schema", {}).get("schema", {"type": "object"}))))
    if tools and (choice not in (None, "auto", "none") or (choice != "none" and messages[-1]["role"] != "tool")):
        name = choice["function"]["name"] if isinstance(choice, dict) else next(iter(tools))
        return Reply(calls=((name, sample_of({"type": "object", **tools[name]})),))
    return Reply(f"You said: {str(messages[-1].get('content'))[:60]}")


def sample_of(schema, name="value", root=None):
    root = root or schema
    if "$ref" in schema:
        return sample_of(root["$defs"][schema["$ref"].rpartition("/")[2]], name, root)
    if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return sample_of(options[0], name, root)
    if "enum" in schema or "const" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    match schema.get("type"):
        case "object":
            return {key: sample_of(part, key, root) for key, part in schema.get("properties", {}).items()}
        case "array":
            count = max(schema.get("minItems", 0), min(2, schema.get("maxItems", 2)))
            return [sample_of(schema.get("items", {}), f"{name} {index}", root) for index in range(count)]
        case "integer" | "number":
            return schema.get("minimum", 1)
        case "boolean":
            return False
    return "2027-01-01T00:00:00" if schema.get("format") == "date-time" else f"some {name}"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.is_stopped:
            self.close_connection = True
        elif self.path.endswith("/embeddings"):
            self._send(200, _embeddings(request))
        else:
            self._complete(request, self.server.reply_to(request))

    def _complete(self, request, reply):
        if reply.status != 200:
            self._send(reply.status, {"error": {"message": reply.text or "Try later.", "type": "scripted"}})
        elif request.get("stream"):
            self._stream(request, reply)
        elif reply.drop_after is not None:
            self.close_connection = True
        else:
            message = {"role": "assistant", "content": reply.text or None, "tool_calls": _calls(request, reply) or None}
            choice = {"index": 0, "message": message, "finish_reason": _ending(reply)}
            self._send(200, _envelope(request, "chat.completion", [choice], usage=_usage(request, reply)))

    def _send(self, status, body):
        data = json.dumps(body).encode()
        self._begin(status, {"Content-Type": "application/json", "Content-Length": len(data), "Retry-After-Ms": 1})
        self.wfile.write(data)

    def _stream(self, request, reply):
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for index, chunk in enumerate(_chunks(request, reply)):
            if index == reply.drop_after:
                self.close_connection = True
                return
            reply.before_chunk(index)
            self._write_chunk(f"data: {json.dumps(chunk)}\n\n".encode())
        self._write_chunk(b"data: [DONE]\n\n")
        self._write_chunk(b"")

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _write_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def _chunks(request, reply):
    """A word to a chunk, and each tool call's arguments in two halves."""
    deltas = [{"content": word} for word in _words(reply.text)]
    for index, call in enumerate(_calls(request, reply)):
        name, arguments = call["function"].values()
        half = len(arguments) // 2
        deltas.append(
            {"tool_calls": [{**call, "index": index, "function": {"name": name, "arguments": arguments[:half]}}]}
        )
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": arguments[half:]}}]})
    for index, delta in enumerate([*deltas, {}]):
        delta = delta if index else {"role": "assistant", **delta}
        choice = {"index": 0, "delta": delta, "finish_reason": _ending(reply) if index == len(deltas) else None}
        yield _envelope(request, "chat.completion.chunk", [choice])
    if request.get("stream_options", {}).get("include_usage"):
        yield _envelope(request, "chat.completion.chunk", [], usage=_usage(request, reply))


def _envelope(request, kind, choices, **rest):
    id = f"chatcmpl-{_digest(request)}"
    return {"id": id, "object": kind, "created": 0, "model": request["model"], "choices": choices, **rest}


def _calls(request, reply):
    return [
        {
            "id": f"call_{_digest(request)}_{index}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for index, (name, arguments) in enumerate(reply.calls)
    ]


def _usage(request, reply):
    """A word counts as a token."""
    prompt = sum(len(str(message.get("content") or "").split()) for message in request["messages"])
    completion = len(_words(reply.text)) + len(reply.calls)
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


def _embeddings(request):
    """Texts that share words lie close together."""
    texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
    size, data = request.get("dimensions") or 1536, []
    for index, text in enumerate(texts):
        vector = [0.0] * size
        for word in text.lower().split() if isinstance(text, str) else map(str, text):
            vector[zlib.crc32(word.encode()) % size] += 1
        data.append({"object": "embedding", "index": index, "embedding": vector})
    return {"object": "list", "model": request["model"], "data": data, "usage": {"prompt_tokens": 1, "total_tokens": 1}}


def _words(text):
    first, *rest = text.split(" ")
    return [first, *(f" {word}" for word in rest)] if text else []


def _ending(reply):
    return "tool_calls" if reply.calls else "stop"


def _digest(request):
    return f"{zlib.crc32(json.dumps(request['messages']).encode()):08x}"

"""One worker process, seen from outside."""

import codecs
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

import engine
from engine.worker.protocol.running import Printed
from engine.worker.protocol.wire import GREETING, LONGEST_LINE, Event, Request, from_line, to_line
from studio.errors import StepgraphError
from studio.processes.group import ProcessGroup
from studio.project import history_address
from studio.project.interpreters import Interpreter
from studio.runner.adapters import adapter_for
from studio.runner.workers.memory_cap import MemoryCap

_BOOT = Path(engine.__file__).parent / "worker" / "boot.py"
_LAST_WORDS = 4_000
_MOST_RAW_OUTPUT = 1_000_000


@dataclass(frozen=True)
class Exited:
    code: int
    last_words: str
    """The end of what it wrote to standard error."""
    fault: str = ""
    """Why it was ended, if it was for something that it did."""

    @property
    def how(self) -> str:
        if self.fault:
            return f"was ended, because {self.fault}"
        if self.code < 0 and sys.platform != "win32":
            hint = ", as happens when memory runs out" * (-self.code == signal.SIGKILL)
            return f"was ended by signal {-self.code} ({signal.strsignal(-self.code)}){hint}"
        return f"exited with status {self.code}"


class Worker:
    """`deliver` is called on the worker's own threads. Its last call is with `Exited`."""

    def __init__(self, python: Path, variables: Mapping[str, str], deliver: Callable[["Worker", Event | Exited], None]):
        self._deliver, self._last_words = deliver, ""
        self._raw_output, self._fault = 0, ""
        self._outbox: SimpleQueue[Request | None] = SimpleQueue()
        # The history's URL may hold a password, which a node that saved its environment would put into history.
        inherited = {name: value for name, value in os.environ.items() if name != history_address.VARIABLE}
        environment = {**inherited, **Interpreter(python).activation(), **variables, "PYTHONIOENCODING": "utf-8"}
        self._cap, self._has_exited = MemoryCap(environment), threading.Event()
        try:
            # The worker leaves by itself when its pipe closes, but not while a node holds the GIL.
            self._group = ProcessGroup([python, "-u", "-X", "faulthandler", _BOOT], subprocess.PIPE, environment)
        except (OSError, ValueError) as error:
            raise StepgraphError(f"{python}: the interpreter cannot be started ({error}).") from error
        self._process = self._group.leader
        # If memory runs out below the cap, Linux should end the worker, and not the window or another program.
        with suppress(OSError):
            Path(f"/proc/{self.pid}/oom_score_adj").write_text("1000")
        self._readers = [Thread(target=read, daemon=True) for read in (self._read_events, self._read_output)]
        self._watcher = Thread(target=self._watch, daemon=True)
        helpers = [Thread(target=job, daemon=True) for job in (self._write, self._hold_to_cap)]
        for thread in (*self._readers, *helpers, self._watcher):
            thread.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def send(self, request: Request) -> None:
        self._raw_output = 0
        self._outbox.put(request)

    def kill(self) -> None:
        self._group.kill()

    def end_for(self, fault: str) -> None:
        self._fault = fault
        self.kill()

    def join(self) -> None:
        self._watcher.join()

    def _hold_to_cap(self) -> None:
        if self._cap.wait_until_passed(self.pid, self._has_exited):
            self.end_for(self._cap.fault)

    def _write(self) -> None:
        # On a thread, because a worker that is stuck stops reading, and a full pipe would block the sender.
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while request := self._outbox.get():
                try:
                    pipe.write(to_line(request))
                except (TypeError, ValueError, RecursionError) as error:
                    self.end_for(f"a request could not be sent to it ({error})")
                pipe.flush()

    def _read_events(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            lines = iter(lambda: pipe.readline(LONGEST_LINE), b"")
            for line in lines:
                if printed := line.removesuffix(GREETING):
                    self._pass_on(printed[:_MOST_RAW_OUTPUT].decode(errors="replace"))
                if printed != line:
                    break
            # What cannot be read may be the very event that is awaited, so going on could mean waiting for ever.
            for line in lines:
                if not line.endswith(b"\n"):
                    # A shorter one is the last of a worker that has died.
                    if len(line) == LONGEST_LINE:
                        self.end_for(f"it sent a message of more than {LONGEST_LINE:,} bytes")
                    return
                try:
                    record, fields = from_line(line)
                    if not issubclass(record, Event):
                        raise TypeError(record)
                    event = adapter_for(record).validate_python(fields)
                except (ValueError, TypeError, LookupError, RecursionError):
                    self.end_for("it sent a garbled message, as when code writes to a descriptor that it did not open")
                    return
                self._deliver(self, event)

    def _read_output(self) -> None:
        """What C libraries and child processes write, which no task can be named for."""
        assert self._process.stderr
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        with self._process.stderr as pipe:
            while chunk := os.read(pipe.fileno(), 65_536):
                text = decoder.decode(chunk)
                self._last_words = (self._last_words + text)[-_LAST_WORDS:]
                self._pass_on(text)

    def _pass_on(self, text: str) -> None:
        self._raw_output += len(text)
        if self._raw_output < _MOST_RAW_OUTPUT:
            self._deliver(self, Printed(text))

    def _watch(self) -> None:
        code = self._process.wait()
        self._group.close()
        self._has_exited.set()
        self._outbox.put(None)
        for reader in self._readers:
            # A child that left the group may hold the pipes open for ever.
            reader.join(timeout=1)
        self._deliver(self, Exited(code, self._last_words, self._fault))

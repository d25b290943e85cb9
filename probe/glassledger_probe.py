"""Tells Glassledger which handlers ran and what the app's state is. Copy this file into your app.

    probe = Probe("Notes", state=lambda: {"count": model.count}, dispatch=GLib.idle_add)

    @probe.handler
    def on_add(button): ...

It connects to the socket that GLASSPANE_PROBE_SOCK names, which `glassledger launch` sets.
Without that variable it does nothing. It needs Python 3.10 and no package.
"""

import contextlib
import copy
import functools
import hashlib
import json
import os
import socket
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

VERSION = "glassledger-python/1"
DOMAIN = "state"
KEPT_CHECKPOINTS = 64
RETRY_SECONDS = 0.5

P = ParamSpec("P")
R = TypeVar("R")
State = Mapping[str, Any]


class Probe:
    """One app's connection.

    `state` returns the values that matter, as plain data. `restore` takes such values back and
    redraws, which allows `rollback_full`. `dispatch` runs a function on the interface's thread;
    without it, both are called on the probe's own.
    """

    def __init__(
        self,
        app_name: str,
        state: Callable[[], State] | None = None,
        restore: Callable[[State], object] | None = None,
        dispatch: Callable[[Callable[[], None]], object] | None = None,
        bundle_id: str | None = None,
    ) -> None:
        self._state = state
        self._restore = restore
        self._dispatch = dispatch or (lambda work: work())
        self._hello: dict[str, object] = {
            "t": "hello",
            "pid": os.getpid(),
            "appName": app_name,
            "probeVersion": VERSION,
            "capabilities": ["z1"] + ["z2"] * bool(state) + ["checkpoint"] * bool(state and restore),
        }
        if bundle_id:
            self._hello["bundleId"] = bundle_id
        self._lock = threading.RLock()
        self._socket: socket.socket | None = None
        # The state as it was last reported, while an action is being measured.
        self._seen: dict[str, str] | None = None
        self._checkpoints: dict[str, State] = {}
        path = os.environ.get("GLASSPANE_PROBE_SOCK")
        if path:
            first = self._connect(path)
            threading.Thread(target=self._serve, args=(path, first), name="probe", daemon=True).start()

    def handler(self, function: Callable[P, R]) -> Callable[P, R]:
        """Reports each call of `function`, with what it changed."""
        code = getattr(function, "__code__", None)
        place = {"file": code.co_filename, "line": code.co_firstlineno} if code else {"file": repr(function), "line": 0}

        @functools.wraps(function)
        def reported(*arguments: P.args, **keywords: P.kwargs) -> R:
            if self._socket is None:
                return function(*arguments, **keywords)
            # The input may arrive before `op_begin` has been read, so the state is taken here as well.
            before = self._read() if self._seen is None else None
            self._send({"t": "handler", **place})
            try:
                return function(*arguments, **keywords)
            finally:
                self._report(before)

        return reported

    def _read(self) -> dict[str, str] | None:
        """None if there is no state function, or it fails. The app must never break because of its probe."""
        try:
            return _as_texts(self._state()) if self._state else None
        except Exception:
            return None

    def _report(self, before: dict[str, str] | None) -> None:
        with self._lock:
            earlier = self._seen if before is None else before
            now = self._read()
            if earlier is None or now is None:
                return
            for key in sorted(earlier.keys() | now.keys()):
                old, new = earlier.get(key, "(absent)"), now.get(key, "(absent)")
                if old != new:
                    self._send({"t": "state", "key": key, "before": old, "after": new, "source": "z2-mirror"})
            if self._seen is not None:
                self._seen = now

    def _obey(self, command: Mapping[str, Any]) -> None:
        kind, ref = command.get("t"), str(command.get("ref"))
        if kind == "op_begin":
            self._seen = self._read()
        elif kind == "op_end":
            self._report(None)
            self._seen = None
        elif kind == "checkpoint_export":
            self._send({"t": "checkpoint", "ref": ref, **self._export(ref)})
        elif kind == "checkpoint_restore":
            self._send({"t": "result", **self._go_back(ref)})

    def _export(self, ref: str) -> dict[str, object]:
        try:
            if self._state is None:
                return {"error": "the probe has no state function"}
            self._checkpoints[ref] = state = copy.deepcopy(dict(self._state()))
            if len(self._checkpoints) > KEPT_CHECKPOINTS:
                del self._checkpoints[next(iter(self._checkpoints))]
            return {"domains": {DOMAIN: _as_texts(state)}, "digest": _digest(state)}
        except Exception as error:
            return {"error": repr(error)}

    def _go_back(self, ref: str) -> dict[str, object]:
        try:
            if self._state is None or self._restore is None or ref not in self._checkpoints:
                return {"ok": False, "error": f"this run of the app holds no checkpoint {ref}"}
            self._restore(copy.deepcopy(self._checkpoints[ref]))
            return {"ok": True, "postStateDigest": _digest(self._state())}
        except Exception as error:
            return {"ok": False, "error": repr(error)}

    def _connect(self, path: str) -> socket.socket | None:
        link = socket.socket(socket.AF_UNIX)
        # A daemon that has stopped reading must not freeze the app.
        link.settimeout(RETRY_SECONDS)
        try:
            link.connect(path)
        except OSError:
            link.close()
            return None
        with self._lock:
            self._socket, self._seen = link, None
            self._send(self._hello)
        return link

    def _send(self, frame: Mapping[str, object]) -> None:
        with self._lock:
            link = self._socket
            try:
                if link:
                    link.sendall(json.dumps(frame).encode() + b"\n")
            except OSError:
                # Half a line may have left, so this connection is of no more use.
                self._socket = None

    def _serve(self, path: str, link: socket.socket | None) -> None:
        while True:
            if link:
                with link, contextlib.suppress(OSError):
                    self._listen(link)
            self._socket = None
            time.sleep(RETRY_SECONDS)
            link = self._connect(path)

    def _listen(self, link: socket.socket) -> None:
        unread = b""
        while self._socket is link:
            try:
                received = link.recv(65536)
            except TimeoutError:
                continue
            if not received:
                return
            *lines, unread = (unread + received).split(b"\n")
            for line in lines:
                with contextlib.suppress(ValueError):
                    if isinstance(command := json.loads(line), dict):
                        self._dispatch(functools.partial(self._obey, command))


def _as_texts(state: State) -> dict[str, str]:
    def text(value: object) -> str:
        plain = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=repr)
        return plain.encode(errors="replace").decode()

    return {text(key): text(value) for key, value in state.items()}


def _digest(state: State) -> str:
    """In the format gpz1-json-v1, which is JSON without the short escapes for backspace and form feed."""
    escapes = {code: f"\\u{code:04x}" for code in range(32)}
    escapes |= {9: "\\t", 10: "\\n", 13: "\\r", 34: '\\"', 92: "\\\\"}
    fields = (
        f'"{key.translate(escapes)}":"{value.translate(escapes)}"' for key, value in sorted(_as_texts(state).items())
    )
    return hashlib.sha256(f'{{"{DOMAIN}":{{{",".join(fields)}}}}}'.encode()).hexdigest()

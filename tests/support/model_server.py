"""A scripted model on loopback. It speaks OpenAI's, Anthropic's, Gemini's and Ollama's streaming formats."""

import json
import re
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

_ids = count(1)


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    """Pairs of a tool's name and its arguments: a dict, or raw text."""
    reasoning: str = ""
    finish: str | None = None
    delay: float = 0
    """Seconds between chunks."""
    hold: threading.Event | None = None
    """After `hold_after` chunks, the stream waits for this."""
    hold_after: int = 0
    cut_after: int | None = None
    """The connection closes after this many chunks."""


@dataclass
class Fail:
    status: int
    message: str = "It failed."
    retry_after: float | None = 0


def python(code, text="", **options):
    return Say(text, [("run_python", {"code": code})], **options)


def plan(*steps, text=""):
    """Each step is a description, or a pair of it and a status."""
    pairs = [(step, "pending") if isinstance(step, str) else step for step in steps]
    return Say(text, [("update_plan", {"steps": [{"description": d, "status": s} for d, s in pairs]})])


class ModelServer:
    """Plays `script` in order, then asks `respond(request)`. A reply is text, a `Say`, a `Fail` or a
    function of the request that returns one.
    """

    key = "sk-test-0123456789abcdef"

    def __init__(self):
        self.script = deque()
        self.respond = lambda request: Fail(400, "The script has no more replies.")
        self.requests = []
        self.headers = []
        self.models = ["small", "large"]
        self.hung_up = threading.Event()
        """Set when a client closes its connection in the middle of a reply."""
        self.closing = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.root = f"http://127.0.0.1:{self._http.server_port}"
        self.url = self.root + "/v1"

    def will(self, *replies):
        self.script.extend(replies)

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        self.owner.hung_up.set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        owner = self.server.owner
        owner.headers.append(self.headers)
        if "wrong" in self.headers.get("authorization", ""):
            self._json(401, {"error": {"message": "Incorrect API key"}})
        elif self.path.endswith("/api/tags"):
            self._json(200, {"models": [{"name": name} for name in owner.models]})
        else:
            self._json(200, {"data": [{"id": name} for name in owner.models]})

    def do_POST(self):
        owner = self.server.owner
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.endswith("/api/show"):
            return self._json(200, {"template": "{{ .Tools }}", "capabilities": ["tools"], "model_info": {}})
        if self.path.endswith("/api/pull"):
            owner.models.append(request["model"])
            steps = [{"status": "pulling", "total": 100, "completed": done} for done in (0, 50, 100)]
            return self._stream(
                (json.dumps(step) + "\n" for step in [*steps, {"status": "success"}]), Say(delay=0.1)
            )
        owner.requests.append(request)
        owner.headers.append(self.headers)
        try:
            reply = owner.script.popleft()
        except IndexError:
            reply = owner.respond
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Fail):
            headers = {} if reply.retry_after is None else {"retry-after": str(reply.retry_after)}
            return self._json(reply.status, {"error": {"message": reply.message, "type": "error"}}, headers)
        say = Say(reply) if isinstance(reply, str) else reply
        wires = {"/messages": _anthropic, ":streamGenerateContent": _gemini, "/api/": _ollama}
        wire = next((wire for part, wire in wires.items() if part in self.path), _openai)
        return self._stream(wire(say, request), say)

    def _json(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(data),
            **(headers or {}),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, chunks, say):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for number, chunk in enumerate(chunks):
            if number == say.cut_after:
                self.close_connection = True
                return
            while say.hold and number == say.hold_after and not say.hold.wait(0.05):
                if self.server.owner.closing.is_set():
                    return
                self._write("\n")  # Fails once the client has hung up.
            self._write(chunk)
            if say.delay:
                time.sleep(say.delay)
        self._write("")

    def _write(self, text):
        data = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def _tokens(text):
    return re.findall(r"\s*\S+|\s+", text)


def _halves(arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return text[: len(text) // 2], text[len(text) // 2 :]


def _openai(say, request):
    def chunk(choices, **more):
        body = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": request["model"]}
        return f"data: {json.dumps(body | {'choices': choices} | more)}\n\n"

    def delta(finish=None, **fields):
        return chunk([{"index": 0, "delta": fields, "finish_reason": finish}])

    yield from (delta(reasoning_content=token) for token in _tokens(say.reasoning))
    yield from (delta(content=token) for token in _tokens(say.text))
    for index, (name, arguments) in enumerate(say.calls):
        first, second = _halves(arguments)
        opening = {"index": index, "id": f"call_{next(_ids)}", "type": "function"}
        yield delta(tool_calls=[opening | {"function": {"name": name, "arguments": first}}])
        yield delta(tool_calls=[{"index": index, "function": {"arguments": second}}])
    yield delta(say.finish or ("tool_calls" if say.calls else "stop"))
    yield chunk([], usage={"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120})
    yield "data: [DONE]\n\n"


def _anthropic(say, request):
    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n"

    blocks = []
    if say.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": token} for token in _tokens(say.reasoning)]
        blocks.append(
            (
                {"type": "thinking", "thinking": ""},
                [*deltas, {"type": "signature_delta", "signature": "signed"}],
            )
        )
    if say.text:
        blocks.append(
            ({"type": "text", "text": ""}, [{"type": "text_delta", "text": t} for t in _tokens(say.text)])
        )
    for name, arguments in say.calls:
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(arguments)]
        blocks.append(({"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": {}}, deltas))
    message = {"id": "m", "type": "message", "role": "assistant", "model": request["model"], "content": []}
    yield event("message_start", message=message | {"usage": {"input_tokens": 100, "output_tokens": 1}})
    for index, (block, deltas) in enumerate(blocks):
        yield event("content_block_start", index=index, content_block=block)
        yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=index)
    reason = "tool_use" if say.calls else "end_turn"
    yield event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 20})
    yield event("message_stop")


def _gemini(say, _):
    def event(part, **ending):
        candidate = {"content": {"role": "model", "parts": [part]}, "index": 0} | ending
        counts = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
        return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': counts})}\r\n\r\n"

    yield from (event({"text": token}) for token in _tokens(say.text))
    for index, (name, arguments) in enumerate(say.calls):
        signature = {} if index else {"thoughtSignature": "c2lnbmVk"}
        yield event({"functionCall": {"name": name, "args": arguments}} | signature)
    yield event({"text": ""}, finishReason=say.finish or "STOP")


def _ollama(say, request):
    def line(done=False, counts=None, **message):
        body = {
            "model": request["model"],
            "message": {"role": "assistant", "content": ""} | message,
            "done": done,
        }
        return json.dumps(body | (counts or {})) + "\n"

    yield from (line(content=token) for token in _tokens(say.text))
    for name, arguments in say.calls:
        yield line(tool_calls=[{"function": {"name": name, "arguments": arguments}}])
    yield line(True, {"done_reason": "stop", "prompt_eval_count": 100, "eval_count": 20})

"""A mock chat server on loopback, with fault injection and a provider's billing."""

import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from gist.llm.reply_limit import PROBE

KEY = "sk-test-0123456789abcdef"
PRICES = {"input_price": 1.0, "output_price": 5.0}
_ERRORS = {
    "rate limit": (429, {"type": "requests", "code": "rate_limit_exceeded", "message": "Slow down"}),
    "overloaded": (503, {"message": "Loading the model"}),
    "server error": (500, {"message": f"Worker died while serving {KEY}"}),
    "bad key": (401, {"code": "invalid_api_key", "message": f"Incorrect API key provided: {KEY}"}),
    "no credit": (429, {"type": "insufficient_quota", "code": "credit_balance_exhausted", "message": "No"}),
    "no such model": (404, {"code": "model_not_found", "message": "No such model"}),
    "too long": (400, {"type": "exceed_context_size_error", "message": "The request exceeds the context"}),
    "filtered": (400, {"code": "content_filter", "message": "Filtered"}),
    "moderated": (403, {"code": 403, "message": "Flagged", "metadata": {"reasons": ["violence"]}}),
    "rate limit in 200": (200, {"code": 429, "message": "Upstream is rate-limited"}),
}
_UNUSABLE_CHOICES = {
    "refusal": {"message": {"content": None, "refusal": "I cannot."}},
    "cut": {"message": {"content": '{"categories": [{"quote": "Ca'}, "finish_reason": "length"},
    "error in choice": {"message": {"content": "{"}, "finish_reason": "error", "error": {"message": "Lost"}},
    "prose": {"message": {"content": "Here are the categories."}},
    "wrong shape": {"message": {"content": '{"categories": "none"}'}},
}
_FULLY_BILLED_FAULTS = (
    "server error",
    "time-out",
    "hang-up",
    "web page",
    "cut",
    "too long",
    "filtered",
    "trickle",
)


def extract_line_prefixes(request):
    """Return each line's first two words as a category, so quotes are verbatim and deterministic."""
    section = request["messages"][1]["content"].partition("</section>")[0].splitlines()[1:]
    names = [" ".join(re.findall(r"[A-Za-z-]+", line)[:2]) for line in section]
    return {"categories": [{"quote": name, "name": name, "parent": None} for name in names]}


class ScriptedServer(ThreadingHTTPServer):
    """`fault(number, request)` returns a fault name or None; `generate_answer` returns the JSON."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.fault = lambda number, request: None
        self.generate_answer = extract_line_prefixes
        self.get_log_probability = None  # maps a prompt to a per-token value; if set, echo as vLLM does
        self.rejected_options = ()
        self.validate_request = lambda request: None  # returns (status, body) to reject a request
        self.transform_body = lambda request, body: body  # applied to a completion
        self.enforces_limit = True
        self.probes, self.headers = [], []  # reply limit probes are billed, but are not in `requests`
        self.requests, self.keys, self.answered_prompts = [], [], []
        self.tokens, self.dollars = 0, 0.0
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def build_settings(self, **changes):
        return {"model": "scripted", "address": self.address, **PRICES, **changes}

    def bill_tokens(self, input_tokens, output_tokens):
        with self.lock:
            self.tokens += input_tokens + output_tokens
            self.dollars += (
                input_tokens * PRICES["input_price"] + output_tokens * PRICES["output_price"]
            ) / 1e6
        return {
            "prompt_tokens": input_tokens,
            "completion_tokens": output_tokens,
            "total_tokens": input_tokens + output_tokens,
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "messages" in request and request["messages"][1]["content"] == PROBE.text:
            self._answer_probe(request)
            return
        with server.lock:
            server.headers.append(str(self.headers))
            server.requests.append(request)
            server.keys.append(self.headers["Authorization"])
            number = len(server.requests)
        if "prompt" in request:
            self._handle_echo(request["prompt"])
        elif option := next((name for name in server.rejected_options if name in request), None):
            self._send_json(
                400, {"error": {"message": f"Unsupported parameter: '{option}'", "param": option}}
            )
        elif rejection := server.validate_request(request):
            self._send_json(*rejection)
        else:
            self._handle_chat(request, server.fault(number, request))

    def _answer_probe(self, request):
        server = self.server
        server.probes.append(request)
        output_tokens, reason = (PROBE.max_tokens, "length") if server.enforces_limit else (90, "stop")
        choice = {"message": {"content": '{"answer": "1, 2'}, "finish_reason": reason}
        self._send_json(200, {"choices": [choice], "usage": server.bill_tokens(40, output_tokens)})

    def _stream_slowly(self):
        """Send a space every 50 ms for 5 s, or until the client disconnects."""
        self.send_response(200)
        self.end_headers()
        with suppress(OSError):
            for _ in range(100):
                self.wfile.write(b" ")
                time.sleep(0.05)
            self.wfile.write(b'{"choices": [{"message": {"content": "{}"}}]}')

    def _handle_chat(self, request, fault):
        server = self.server
        input_tokens = len(json.dumps(request["messages"])) // 4
        limit = request.get("max_tokens") or request["max_completion_tokens"]
        usage = server.bill_tokens(input_tokens, limit) if fault in _FULLY_BILLED_FAULTS else None
        if fault in _ERRORS:
            self._send_json(_ERRORS[fault][0], {"error": _ERRORS[fault][1]})
        elif fault == "time-out":
            self.rfile.read(1)  # blocks until the client disconnects
        elif fault == "trickle":
            self._stream_slowly()
        elif fault == "web page":
            self._send_json(200, "<html>Sign in</html>")
        elif fault == "redirect":
            self._send_json(307, {})
        elif fault != "hang-up":
            content = json.dumps(server.generate_answer(request))
            usage = usage or server.bill_tokens(
                input_tokens, 50_000 if fault == "limit ignored" else len(content) // 4
            )
            if fault == "fenced":
                content = f"<think>{{hm}}</think>Sure:\n```json\n{content}\n```"
            server.answered_prompts.append(request["messages"][1]["content"])
            choice = _UNUSABLE_CHOICES.get(fault, {"message": {"content": content}, "finish_reason": "stop"})
            body = {"choices": [choice], "usage": None if fault == "no usage" else usage}
            self._send_json(200, server.transform_body(request, body))

    def _handle_echo(self, prompts):
        if not self.server.get_log_probability:
            self._send_json(404, {"error": {"message": "This is a chat model"}})
            return
        choices = []
        for index, prompt in enumerate(prompts):
            offsets = [word.start() for word in re.finditer(r"\s*\S+", f"{prompt} next")]
            values = [None, *[self.server.get_log_probability(prompt)] * (len(offsets) - 2), -50.0]
            logprobs = {"text_offset": offsets, "token_logprobs": values}
            choices.append({"index": index, "text": f"{prompt} next", "logprobs": logprobs})
        usage = self.server.bill_tokens(len("".join(prompts)) // 4, len(prompts))
        self._send_json(200, {"choices": choices[::-1], "usage": usage})

    def _send_json(self, status, body):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Location", f"{self.server.address}/elsewhere")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass

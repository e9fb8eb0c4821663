"""An OpenAI-compatible transcription endpoint on loopback. It prints its port when ready."""

import io
import json
import sys
from email.parser import BytesParser
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from whisper_model import load

model = load(Path(sys.argv[1]))


@cache
def transcribe(audio: bytes, language: bytes, prompt: bytes) -> str:
    segments, _ = model.transcribe(
        io.BytesIO(audio),
        language=language.decode() or None,
        initial_prompt=prompt.decode() or None,
        beam_size=1,
        temperature=0,
        without_timestamps=True,
        max_new_tokens=64,
    )
    return "".join(segment.text for segment in segments)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        head = f"Content-Type: {self.headers['content-type']}\r\n\r\n".encode()
        form = BytesParser().parsebytes(head + self.rfile.read(int(self.headers["content-length"])))
        fields: dict[Any, Any] = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in form.walk()
        }
        text = transcribe(fields["file"], fields.get("language", b""), fields.get("prompt", b""))
        body = json.dumps({"text": text}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


server = HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()

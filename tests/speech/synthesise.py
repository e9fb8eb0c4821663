"""Speaks each utterance into <cache>/audio/<id>.ogg, as Ogg Opus like a Telegram voice note."""

import io
import json
import subprocess
import sys
import wave
from functools import cache
from pathlib import Path

import av
import onnxruntime
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice


@cache
def piper_voice(name: str) -> PiperVoice:
    path = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    config = Path(hf_hub_download("rhasspy/piper-voices", f"{path}.json")).read_text()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download("rhasspy/piper-voices", path), options)
    return PiperVoice(session=session, config=PiperConfig.from_dict(json.loads(config)))


def speak(voice: str, text: str) -> bytes:
    if voice == "espeak-ko":
        command = ["espeak-ng", "-v", "ko", "-s", "140", "--stdout", text]
        return subprocess.run(command, check=True, capture_output=True).stdout
    sound = io.BytesIO()
    with wave.open(sound, "wb") as output:
        piper_voice(voice).synthesize_wav(text, output)
    return sound.getvalue()


def encode(sound: bytes, file: Path) -> None:
    with av.open(io.BytesIO(sound), "r") as source, av.open(str(file), "w", "ogg") as target:
        stream = target.add_stream("libopus", rate=48_000, layout="mono")
        stream.bit_rate = 32_000
        for frame in source.decode(audio=0):
            target.mux(stream.encode(frame))
        target.mux(stream.encode(None))


def main() -> None:
    folder = Path(sys.argv[1]) / "audio"
    folder.mkdir(parents=True, exist_ok=True)
    for utterance in json.load(sys.stdin):
        file = folder / f"{utterance['id']}.ogg"
        if not file.exists():
            encode(speak(utterance["voice"], utterance["text"]), file)


if __name__ == "__main__":
    main()

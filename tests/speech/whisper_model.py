"""Loads openai/whisper-base into CTranslate2 straight from its safetensors, without PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from faster_whisper import WhisperModel
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

MODEL = "openai/whisper-base"


class Weights:
    """Copies tensors, by their checkpoint names, into the layers of a model specification."""

    def __init__(self, file: Path) -> None:
        self.tensors = {name.removeprefix("model."): v for name, v in load_file(file).items()}

    def affine(self, layer: Any, *names: str) -> None:
        """Stacks the named projections into one. Key projections have no bias."""
        weights = [self.tensors[f"{name}.weight"] for name in names]
        layer.weight = np.concatenate(weights)
        layer.bias = np.concatenate(
            [
                self.tensors.get(f"{name}.bias", np.zeros(len(weight), weight.dtype))
                for name, weight in zip(names, weights, strict=True)
            ]
        )

    def norm(self, layer: Any, name: str) -> None:
        layer.gamma, layer.beta = self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]

    def attention(self, layer: Any, name: str, groups: list[list[str]]) -> None:
        self.norm(layer.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(layer.linear, groups, strict=True):
            self.affine(linear, *(f"{name}.{part}_proj" for part in group))

    def stack(self, half: Any, name: str) -> None:
        half.position_encodings.encodings = self.tensors[f"{name}.embed_positions.weight"]
        self.norm(half.layer_norm, f"{name}.layer_norm")
        for index, layer in enumerate(half.layer):
            at = f"{name}.layers.{index}"
            self.attention(layer.self_attention, f"{at}.self_attn", [["q", "k", "v"], ["out"]])
            if name == "decoder":
                self.attention(layer.attention, f"{at}.encoder_attn", [["q"], ["k", "v"], ["out"]])
            self.norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
            self.affine(layer.ffn.linear_0, f"{at}.fc1")
            self.affine(layer.ffn.linear_1, f"{at}.fc2")


def convert(target: Path) -> None:
    source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    shape, generation, tokenizer = (
        json.loads((source / f"{name}.json").read_text())
        for name in ("config", "generation_config", "tokenizer")
    )
    spec = WhisperSpec(
        shape["encoder_layers"],
        shape["encoder_attention_heads"],
        shape["decoder_layers"],
        shape["decoder_attention_heads"],
    )
    weights = Weights(source / "model.safetensors")
    weights.stack(spec.encoder, "encoder")
    weights.stack(spec.decoder, "decoder")
    weights.affine(spec.encoder.conv1, "encoder.conv1")
    weights.affine(spec.encoder.conv2, "encoder.conv2")
    embeddings = weights.tensors["decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings

    ids = tokenizer["model"]["vocab"] | {t["content"]: t["id"] for t in tokenizer["added_tokens"]}
    spec.register_vocabulary(sorted(ids, key=ids.get))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir(parents=True, exist_ok=True)
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def load(cache: Path) -> WhisperModel:
    target = cache / "whisper-base-int8"
    if not (target / "tokenizer.json").exists():
        convert(target)
    return WhisperModel(str(target), device="cpu", compute_type="int8", cpu_threads=1)

"""Writing a small model in the multilingual encoder's files."""

import json

import numpy as np
from safetensors.numpy import save_file

LAYERS = 2
HEADS = 2
PIECES = ["<s>", "</s>", "<unk>", "▁", "?", "▁bitte", "▁Docker", "▁form", "ulare", "▁ausfüllen", "表单", "填写"]


def random_weights(width):
    shapes = {
        "embeddings.word_embeddings.weight": (len(PIECES), width),
        "embeddings.position_embeddings.weight": (128, width),
        "embeddings.token_type_embeddings.weight": (2, width),
    }
    outputs_and_inputs = {"embeddings.LayerNorm": (width,)}
    for number in range(LAYERS):
        layer = f"encoder.layer.{number}"
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            outputs_and_inputs[f"{layer}.attention.{part}"] = (width, width)
        outputs_and_inputs[f"{layer}.attention.output.LayerNorm"] = (width,)
        outputs_and_inputs[f"{layer}.intermediate.dense"] = (12, width)
        outputs_and_inputs[f"{layer}.output.dense"] = (width, 12)
        outputs_and_inputs[f"{layer}.output.LayerNorm"] = (width,)
    for name, shape in outputs_and_inputs.items():
        shapes[f"{name}.weight"] = shape
        shapes[f"{name}.bias"] = shape[:1]
    chance = np.random.default_rng(1)
    return {name: chance.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}


def write_model(folder, weights):
    """The tokenizer is of the real model's kind: pieces of words, between a start mark and an end mark."""
    start, end = ({"SpecialToken": {"id": mark, "type_id": 0}} for mark in PIECES[:2])
    marked = [start, {"Sequence": {"id": "A", "type_id": 0}}, end]
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": marked,
            "pair": [*marked, {"Sequence": {"id": "B", "type_id": 0}}, end],
            "special_tokens": {
                mark: {"id": mark, "ids": [PIECES.index(mark)], "tokens": [mark]} for mark in PIECES[:2]
            },
        },
        "model": {"type": "Unigram", "unk_id": 2, "vocab": [[piece, -1.0] for piece in PIECES]},
    }
    folder.mkdir(exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "config.json").write_text(json.dumps({"num_hidden_layers": LAYERS, "num_attention_heads": HEADS}))
    save_file(weights, folder / "model.safetensors")
    return folder

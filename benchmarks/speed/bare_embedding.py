"""The baseline for speed: plain onnxruntime and the int8 model. As a script, it embeds one line."""

import os
import sys

import numpy as np
from tokenizers import Tokenizer


def embedder(folder):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    session = onnxruntime.InferenceSession(f"{folder}/onnx/model_quantized.onnx")
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json").compile()

    def embed(text):
        ids = np.array([tokenizer.encode(text, padding=None).ids], np.int64)
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return session.run(None, feeds)[0][0].mean(axis=0)

    return embed


if __name__ == "__main__":
    embedder(sys.argv[1])(sys.argv[2])

"""The small networks that weigh signals. training/router.py fits them."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from skilldesk.router import DATA
from skilldesk.text.embedder import Vectors

Mode = Literal["model", "keywords"]
MODES: tuple[Mode, ...] = ("model", "keywords")


@dataclass(frozen=True, eq=False)
class Network:
    """A linear model, corrected by one hidden layer. The last row of each matrix is its bias."""

    linear: Vectors
    hidden: Vectors
    output: Vectors

    def __call__(self, signals: Vectors) -> Vectors:
        inner = np.tanh(signals @ self.hidden[:-1] + self.hidden[-1])
        result: Vectors = signals @ self.linear[:-1] + self.linear[-1] + inner @ self.output
        return result


@dataclass(frozen=True, eq=False)
class Weights:
    rank: dict[Mode, Network]
    gate: dict[Mode, Network]
    # Over a request's vector, with a bias: log odds that a request so worded wants a skill at all.
    need: Vectors


@cache
def packaged_weights() -> Weights:
    with np.load(DATA / "weights.npz") as file:
        rank, gate = (
            {
                mode: Network(*(file[f"{job}.{mode}.{part}"] for part in ("linear", "hidden", "output")))
                for mode in MODES
            }
            for job in ("rank", "gate")
        )
        return Weights(rank, gate, file["need"])

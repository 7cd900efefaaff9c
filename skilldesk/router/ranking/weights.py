"""What each signal is worth, under its name. training/router.py fits them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from skilldesk.router import DATA
from skilldesk.router.jobs.starting import JobWeights, packaged_jobs
from skilldesk.text.embedder import Vectors

Mode = Literal["model", "keywords"]
MODES: tuple[Mode, ...] = ("model", "keywords")


@dataclass(frozen=True, eq=False)
class Weights:
    # By mode, then by what is estimated, then by signal: "rank" orders entries, and the rest are a Confidence's parts.
    tables: dict[Mode, dict[str, dict[str, float]]]
    jobs: JobWeights

    def total(self, mode: Mode, estimate: str, signals: Mapping[str, float | Vectors]) -> Vectors:
        table = self.tables[mode][estimate]
        return np.asarray(sum(weight * signals[name] for name, weight in table.items()), np.float32)


@cache
def packaged_weights() -> Weights:
    return Weights(json.loads((DATA / "weights.json").read_bytes()), packaged_jobs())

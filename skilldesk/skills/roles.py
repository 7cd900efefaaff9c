"""Which of a skill's files are for the agent, and which are its publisher's tests."""

import re

from skilldesk.skills.files import File
from skilldesk.skills.needs.references import is_prose

# The publisher's tests and their results: an agent never loads them, and they hold the answers to a trial's tasks.
_EVALUATION = re.compile(r"(?i)(?:^|/)(?:evals?|evaluations?|benchmarks?)(?:/|\.(?:json|jsonl|ya?ml|md)$)")


def is_evaluation(file: File) -> bool:
    return bool(_EVALUATION.search(file.path))


def is_guidance(file: File) -> bool:
    """Says whether a file is prose for the agent, and not a licence or a test."""
    return is_prose(file.path) and not is_evaluation(file) and "licen" not in file.path.lower()

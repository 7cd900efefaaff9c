"""The requests in a publisher's own evaluations that its skill is meant to serve."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from skilldesk.errors import SkilldeskError
from skilldesk.skills import frontmatter
from skilldesk.skills.files import File
from skilldesk.text.display import Json

_PATH = re.compile(r"(?:^|[/_.-])(?:evals?|evaluations?|triggers?)(?:[/_.-].*)?\.(?:jsonl?|ya?ml)$", re.IGNORECASE)
_MOST_FILES = 10
_MOST_BYTES_A_FILE = 256 * 1024
_REQUEST_KEYS = ("prompt", "query", "question", "input")
_SWITCHES = ("should_trigger", "shouldTrigger", "should_activate", "expect_activation", "expect_trigger")
_POSITIVE_LIST = re.compile(r"should[_-]?(?:trigger|activate)|positive", re.IGNORECASE)
_NEGATIVE_LIST = re.compile(r"should[_-]?not|negative", re.IGNORECASE)
# A case of the skill's limits says so only in the answer that it expects.
_HANDS_OVER = re.compile(r"\b(?:defers?|redirects?|refuses?|declines?|not (?:trigger|activate|use this))\b", re.I)


def evaluated_requests(files: Iterable[File], name: str) -> list[str]:
    """A file that cannot be read as a list of cases gives none."""
    own = [file for file in files if _PATH.search(file.path) and len(file.data) <= _MOST_BYTES_A_FILE]
    requests: list[str] = []
    for file in own[:_MOST_FILES]:
        with suppress(ValueError, RecursionError, SkilldeskError):
            requests += list(_requests(_parsed(file), name))
    return requests


def _parsed(file: File) -> Json:
    text = file.data.decode("utf-8-sig")
    path = file.path.lower()
    if path.endswith(("yaml", "yml")):
        return frontmatter.load(text)
    documents = text.split("\n") if path.endswith("jsonl") else [text]
    return [json.loads(document) for document in documents if document.strip()]


def _requests(value: Json, name: str) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _requests(item, name)
    elif isinstance(value, dict) and not _is_for_something_else(value, name):
        for key, item in value.items():
            if key in _REQUEST_KEYS and isinstance(item, str):
                yield item
            elif _POSITIVE_LIST.match(key) and isinstance(item, list) and all(isinstance(text, str) for text in item):
                yield from map(str, item)
            # A grader's prompt is no request.
            elif not _NEGATIVE_LIST.match(key) and key not in ("graders", "assertions", "rubric"):
                yield from _requests(item, name)


def _is_for_something_else(case: dict[str, Json], name: str) -> bool:
    return (
        any(str(case.get(switch)).lower() in ("false", "no") for switch in _SWITCHES)
        or case.get("expected_skill", name) != name
        or bool(_HANDS_OVER.search(str(case.get("expected_output", ""))))
    )

"""The packaged list of technologies and kinds of work."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

_DATA = Path(__file__).with_name("data")
# Raise it when the lists change, so that candidates are read again.
VERSION = 2
SOFTWARE, OFFICE = "Software development", "Office work"


class TopicKind(StrEnum):
    LANGUAGE = "language"
    FRAMEWORK = "framework"
    LIBRARY = "library"
    DATASTORE = "datastore"
    PLATFORM = "platform"
    SERVICE = "service"
    PRODUCT = "product"
    FIELD = "field"
    PRACTICE = "practice"
    WORK = "work"


_KINDS_OF_WORK = (TopicKind.FIELD, TopicKind.PRACTICE, TopicKind.WORK)


@dataclass(frozen=True)
class Topic:
    """A technology, or a kind of work."""

    name: str
    kind: TopicKind
    # What using it implies: Django implies Python, and SEO implies Marketing.
    parents: tuple[str, ...]
    # Its name first, each with the mark that the data file explains.
    words: tuple[str, ...]
    about: str
    signs: tuple[str, ...] = ()
    makers: tuple[str, ...] = ()

    @property
    def is_technology(self) -> bool:
        return self.kind not in _KINDS_OF_WORK

    @property
    def search_words(self) -> str:
        """The first of its names that a search can tell: "golang" for Go, and "dotnet" for .NET."""
        names = (word.lstrip("^~").lower().replace("-", " ").replace(" and ", " ") for word in self.words)
        return next((name for name in names if re.fullmatch(r"[a-z\d ]{3,}", name)), self.name.lower())


@cache
def topics() -> dict[str, Topic]:
    return {topic.name: topic for file in ("technologies.txt", "work.txt") for topic in _read(_DATA / file)}


def with_implied(names: Iterable[str]) -> set[str]:
    """These topics and all that they imply. A name that is not on the list implies nothing."""
    return {implied for name in names for implied in _lineage(name)}


def fields_of(name: str) -> set[str]:
    """The fields that a topic lies in. Any technology but a product means writing software."""
    listed = [topics()[implied] for implied in _lineage(name) if implied in topics()]
    if any(topic.name == name and topic.is_technology and topic.kind != TopicKind.PRODUCT for topic in listed):
        listed.append(topics()[SOFTWARE])
    return {topic.name for topic in listed if topic.kind == TopicKind.FIELD}


@cache
def _lineage(name: str) -> frozenset[str]:
    return frozenset({name} | with_implied(topics()[name].parents if name in topics() else ()))


def _read(file: Path) -> Iterator[Topic]:
    kind = TopicKind.LANGUAGE
    for line in file.read_text("utf-8").splitlines():
        if line.startswith("["):
            kind = TopicKind(line.strip("[]"))
        elif line and not line.startswith("#"):
            marked, parents, words, *rest = (cell.strip() for cell in line.split("|"))
            name, all_words = marked.lstrip("^~"), (marked, *_listed(words))
            if kind in _KINDS_OF_WORK:
                yield Topic(name, kind, _listed(parents), all_words, about=rest[0])
            else:
                signs, makers = (tuple(cell.split()) for cell in rest)
                yield Topic(name, kind, _listed(parents), all_words, name, signs, makers)


def _listed(cell: str) -> tuple[str, ...]:
    return tuple(cell.split(", ")) if cell else ()

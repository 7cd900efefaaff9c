"""The versions that a skill acts on: those in its name and description, and those that its commands and files pin.

A version in the body's prose is left out, since it is as often history or a warning as advice.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from skilldesk.queue.subjects import Subjects
from skilldesk.skills.files import File
from skilldesk.text.versions import release_in

_MOST_BYTES_READ = 200_000
# For each technology.
_MOST_VERSIONS = 6
_NAMES = {
    "python": "Python",
    "node": "Node.js",
    "golang": "Go",
    "go": "Go",
    "ruby": "Ruby",
    "php": "PHP",
    "java": "Java",
    "openjdk": "Java",
    "temurin": "Java",
    "dotnet": ".NET",
    "net": ".NET",
    "sdk": ".NET",
    "aspnet": ".NET",
    "postgres": "PostgreSQL",
    "mysql": "MySQL",
    "mongo": "MongoDB",
    "redis": "Redis",
    "django": "Django",
    "next": "Next.js",
    "react": "React",
    "vue": "Vue",
    "nuxt": "Nuxt",
    "svelte": "Svelte",
    "angular/core": "Angular",
    "angular/cli": "Angular",
    "tailwindcss": "Tailwind CSS",
}
# Found first, since looking for a name at every letter is slow.
_VERSION = re.compile(r"\d(?<![\d.]\d)\d?(?:\.\d{1,2})?(?!\d)")
# What stands before a pinned version. Each group is a key of _NAMES.
_PINS = re.compile(
    r"(?:\b(python|node|golang|ruby|php|openjdk|temurin|postgres|mysql|mongo|redis):"
    r"|\b(python|node|go|ruby|php|java|dotnet)-version: ?[\"']?"
    r"|\bdotnet/(sdk|aspnet):"
    r"|<targetframeworks?>(net)(?:coreapp)?"
    r"|(?<![\w/-])(django)[=~]="
    r"|\"@?(next|react|vue|nuxt|svelte|angular/core|tailwindcss)\": ?\"[~^]?"
    r"|(?<![\w/-])@?(next|react|vue|nuxt|svelte|angular/cli|tailwindcss)@)\Z"
)
_MOST_PIN_CHARACTERS = 32
# What _PINS can end with, which rules out most numbers at once.
_LAST_OF_A_PIN = ":\"' =^~@tp"
# As in "python:3", these mean the newest.
_NOT_A_LINE = {("Python", "3"), ("Go", "1")}


def acts_on(files: Sequence[File], subjects: Subjects) -> str:
    """Returns them as a candidate's row holds them: "Python@3.8,3.9|Django@4.2+"."""
    versions = defaultdict[str, set[str]](set)
    for subject in subjects.all:
        versions[subject.name].update(subject.versions)
    room = _MOST_BYTES_READ
    for file in sorted(files, key=lambda file: file.path.count("/")):
        if room > 0 and not file.is_binary:
            for technology, version in _pins_in(file.data[:room].decode(errors="replace").lower()):
                versions[technology].add(version)
            room -= len(file.data)
    newest = {name: sorted(own, key=release_in)[-_MOST_VERSIONS:] for name, own in versions.items() if own}
    return "|".join(f"{name}@{','.join(own)}" for name, own in sorted(newest.items()))


def versions_in(stored: str) -> dict[str, tuple[str, ...]]:
    """Returns each technology's versions, oldest first."""
    parts = (part.partition("@") for part in stored.split("|") if part)
    return {name: tuple(versions.split(",")) for name, _, versions in parts}


def _pins_in(text: str) -> Iterator[tuple[str, str]]:
    for version in _VERSION.finditer(text):
        at = version.start()
        if text[at - 1] not in _LAST_OF_A_PIN:
            continue
        if pin := _PINS.search(text, max(0, at - _MOST_PIN_CHARACTERS), at):
            name = pin[pin.lastindex or 0]
            # <TargetFramework>net48 is the .NET Framework 4.8, and not .NET 48.
            is_framework = name == "net" and "." not in version[0]
            if not is_framework and (_NAMES[name], version[0]) not in _NOT_A_LINE:
                yield _NAMES[name], version[0]

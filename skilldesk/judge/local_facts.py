"""A skill's facts without a model: what its main file states outright. An example states nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skilldesk.skills.facts import FactKind, SkillFact
from skilldesk.skills.files import File
from skilldesk.skills.frontmatter import Document
from skilldesk.skills.need import Need, NeedKind
from skilldesk.skills.subjects import CREDIT, NOT_ITS_JOB, Prominence, Subjects
from skilldesk.stack.mentions import mentions, own_versions
from skilldesk.stack.topics import TopicKind, topics
from skilldesk.text.display import one_line
from skilldesk.text.secrets import masked
from skilldesk.text.versions import release_in

_MOST_CHARACTERS_READ = 40_000
_LONGEST_LINE = 500
_LONGEST_QUOTATION = 200
_MOST_REQUIREMENTS = 30
# The title and the lines that follow it say what a skill is for.
_OPENING_LINES = 3
# A description that opens with more technologies than this suits any of them.
_MOST_RIVALS = 2
# A program that is run this often is no passing example.
_FEWEST_RUNS = 3
_PRODUCTS_MAJORS = range(5, 100)
_REQUIREMENTS_HEADING = re.compile(r"(?i)#+ \W*(?:pre-?requisites|requirements|compatibility|before you)")
_REQUIRES = re.compile(r"^compatibility:|[Rr]equires |skill (?:is based on|targets|assumes) ")
_EXAMPLE = re.compile(r"(?i)\b(?:for example|for instance|e\.g)\b")
_OPTIONAL = re.compile(r"(?i)\b(?:optional|if|not|no|only for|for example|e\.g)\b")
_NAME = r"\b(?!(?:The|An?|Your|Active|Requires|For|Check|Prefer|Verify|Install|Use|Run) )[A-Z]\w+(?: [A-Z]\w+)?"
_PRESUPPOSED = {
    FactKind.PROGRAM: re.compile(rf"\bDocker\b|\bkubectl\b|{_NAME} CLI\b|\b[a-z][\w-]+(?=` CLI)"),
    FactKind.MCP_SERVER: re.compile(rf"{_NAME}(?= MCP\b)"),
    FactKind.PAID_SERVICE: re.compile(rf"{_NAME}(?= (?:account|subscription|tenant|API key)\b)"),
}
_NAMED_PROGRAM = re.compile(r"(?:using|with|via) the `([a-z][\w-]+)` CLI")
_SYSTEMS = re.compile(r"\b(?:macOS|Windows|Linux)\b")
_PROGRAMS = frozenset(
    "astro aws az azd docker eas firebase gcloud gh helm kubectl stripe terraform vercel wrangler".split()
)
_MOVES = re.compile(r"(?i)migrat|upgrad")
_SETS_UP = re.compile(
    r"(?i)\b(?:set(?:ting|s)?[ -]?up|install(?:ation|ing|s)?|init|initiali[sz]\w+|scaffold\w*|bootstrap\w*|quick-?start"
    r"|onboarding|getting[ -]started|migrat(?:e|es|ing)|upgrad\w+|adding \w+)\b"
)
# So much of a description tells how often the skill is needed.
_OPENING_CHARACTERS = 36
_SECRET_NAME = r"[A-Z_]{0,40}(?:TOKEN|SECRET|PASSWORD|API_KEY|SECRET_KEY)"
# Each is matched at the start of a command.
_CHANGES = {
    "a remote repository": r"git push|gh (?:pr|issue|release) (?:create|merge|close|comment)",
    "cloud resources": r"terraform (?:apply|destroy)|(?:pulumi|azd) (?:up|down|destroy)"
    r"|(?:gcloud|az|aws) [a-z\d -]{1,60} (?:create|delete)",
    "a cluster": r"kubectl (?:apply|delete|patch|scale)|helm (?:install|upgrade|uninstall)",
    "a deployment": r"(?:vercel|netlify|wrangler|firebase|fly|cdk|eas|azd|gcloud \w+) deploy",
    "a database": r"prisma (?:migrate reset|migrate deploy|db push)|supabase db (?:push|reset)|dotnet ef database",
    "this machine's programs": r"(?:brew|apt|apt-get|winget|uv tool) install|npm (?:i|install) -g",
}
_PRINTS_SECRET = rf"""(?:printenv |echo "?\$\{{?){_SECRET_NAME}\}}?"?$|cat \.env$"""
_EFFECTS = [(FactKind.CHANGES, what, re.compile(commands)) for what, commands in _CHANGES.items()]
_EFFECTS.append((FactKind.EXPOSES, "a secret, which it prints", re.compile(_PRINTS_SECRET)))
_BEFORE_A_COMMAND = re.compile(r"(?:\$ |sudo |npx |bunx )*")


class _Line(NamedTuple):
    number: int
    text: str


class _Claim(NamedTuple):
    kind: FactKind
    text: str
    line: _Line
    versions: tuple[str, ...] = ()


@dataclass
class _Lines:
    """A main file's lines, by what they can tell."""

    description: _Line
    version: _Line | None = None
    opening: list[_Line] = field(default_factory=list)
    requirements: list[_Line] = field(default_factory=list)
    code: list[_Line] = field(default_factory=list)


def local_facts(main: File, document: Document, subjects: Subjects, needs: Sequence[Need]) -> list[SkillFact]:
    lines = _lines_of(main, document)
    claims = [
        *_products(document.name, subjects, lines),
        *_presupposed(lines),
        *_from_description(document.name, lines.description),
        *_from_commands(lines.code),
    ]
    facts = [
        SkillFact(kind, text, one_line(line.text, _LONGEST_QUOTATION), main.path, line.number, versions)
        for kind, text, line, versions in claims
    ]
    for need in needs:
        if need.required and need.kind in (NeedKind.PROGRAM, NeedKind.MCP_SERVER):
            facts.append(SkillFact(FactKind(need.kind), need.name, need.evidence, need.file, need.line))
    distinct: dict[tuple[FactKind, str], SkillFact] = {}
    for fact in facts:
        distinct.setdefault((fact.kind, fact.text.lower().removesuffix(" cli")), fact)
    return list(distinct.values())


def _lines_of(main: File, document: Document) -> _Lines:
    """It follows the fences itself, since parsing every skill's Markdown would slow a crawl."""
    text = masked(main.text[:_MOST_CHARACTERS_READ])
    body_start = main.text.count("\n") - document.body.count("\n")
    description_line = text.count("\n", 0, text.find("\ndescription:") + 1) + 1
    lines = _Lines(_Line(description_line, one_line(masked(document.description), 2 * _LONGEST_LINE)))
    is_code = False
    is_listing = False
    for number, written in enumerate(text.split("\n"), 1):
        line = _Line(number, written[:_LONGEST_LINE].strip())
        if line.text.startswith(("```", "~~~")):
            is_code = not is_code
        elif is_code:
            lines.code.append(line)
        elif line.text:
            if line.text.startswith("#"):
                is_listing = bool(_REQUIREMENTS_HEADING.match(line.text))
            if number <= body_start and line.text.startswith("version:"):
                lines.version = line
            if number > body_start and len(lines.opening) < _OPENING_LINES:
                lines.opening.append(line)
            if (is_listing or _REQUIRES.search(line.text)) and len(lines.requirements) < _MOST_REQUIREMENTS:
                lines.requirements.append(line)
    return lines


def _products(name: str, subjects: Subjects, lines: _Lines) -> Iterator[_Claim]:
    """Takes the leading technologies that the description names, and any other whose version it gives."""
    description = lines.description.text
    described = {mention.topic.name for mention in mentions(CREDIT.sub("", description))}
    leading = subjects.leading(technologies=True)
    if len(leading) > _MOST_RIVALS and leading[0].prominence < Prominence.NAME:
        return
    with_versions = own_versions(description)
    for subject in subjects.products:
        topic = topics().get(subject.name)
        if not topic:
            yield _Claim(FactKind.PRODUCT, subject.name.title(), lines.description)
        elif topic.name in described and (subject in leading or topic.name in with_versions):
            yield _with_versions(topic.name, name, lines)
            for service in topic.paid_through:
                yield _Claim(FactKind.PAID_SERVICE, service, lines.description)


def _with_versions(product: str, name: str, lines: _Lines) -> _Claim:
    title = _Line(lines.description.number, f"{name.replace('-', ' ').title()}: {lines.description.text}")
    for line in (title, *lines.opening, *lines.requirements):
        versions = own_versions(line.text).get(product)
        if not versions or (line is not title and _EXAMPLE.search(line.text)):
            continue
        if len(versions) == 1 and not versions[0].endswith("+"):
            major = release_in(versions[0])[0]
            if _MOVES.search(name) and major > 1:
                # An upgrade that names only where it leads is for those who are not there yet.
                versions = (f"{major - 1}-{major}",)
            elif line in lines.requirements and topics()[product].kind == TopicKind.LANGUAGE:
                versions = (f"{versions[0]}+",)
        return _Claim(FactKind.PRODUCT, product, lines.description if line is title else line, versions)
    # A maker may number a skill as it does the product. Skills that have numbers of their own seldom get this far.
    release = release_in(lines.version.text) if lines.version else ()
    is_named_for_it = name.lower().startswith(f"{product.lower()}-")
    if lines.version and is_named_for_it and len(release) == 3 and release[0] in _PRODUCTS_MAJORS:
        return _Claim(FactKind.PRODUCT, product, lines.version, (str(release[0]),))
    return _Claim(FactKind.PRODUCT, product, lines.description)


def _presupposed(lines: _Lines) -> Iterator[_Claim]:
    for line in lines.requirements:
        if _OPTIONAL.search(line.text):
            continue
        for kind, pattern in _PRESUPPOSED.items():
            for name in pattern.findall(line.text.replace("*", "")):
                yield _Claim(kind, name, line)
        systems = set(_SYSTEMS.findall(line.text))
        if len(systems) == 1 and "install" not in line.text.lower():
            yield _Claim(FactKind.OPERATING_SYSTEM, systems.pop(), line)


def _from_description(name: str, description: _Line) -> Iterator[_Claim]:
    if _SETS_UP.search(f"{name} {description.text[:_OPENING_CHARACTERS]}"):
        yield _Claim(FactKind.SET_UP, "", description)
    for program in _NAMED_PROGRAM.findall(description.text):
        yield _Claim(FactKind.PROGRAM, program, description)
    if disclaimer := NOT_ITS_JOB.search(description.text):
        sentence = description.text[disclaimer.start() :].partition(". ")[0][:_LONGEST_QUOTATION]
        yield _Claim(FactKind.NOT_FOR, sentence, description._replace(text=sentence))


def _from_commands(code: list[_Line]) -> Iterator[_Claim]:
    runs = Counter[str]()
    effects = {}
    for line in code:
        if not line.text[:1].islower() and not line.text.startswith("$"):
            continue
        command = _BEFORE_A_COMMAND.sub("", line.text, count=1)
        program = command.partition(" ")[0]
        runs[program] += 1
        if program in _PROGRAMS and runs[program] == _FEWEST_RUNS:
            yield _Claim(FactKind.PROGRAM, program, line)
        for kind, what, pattern in _EFFECTS:
            if what not in effects and pattern.match(command):
                effects[what] = _Claim(kind, what, line)
    yield from effects.values()

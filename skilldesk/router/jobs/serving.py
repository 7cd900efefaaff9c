"""Which everyday job an entry serves in general. One for a single product or aspect is found by its words instead."""

import re
from typing import NamedTuple

from skilldesk.router.jobs.kinds import Job
from skilldesk.stack.mentions import mentions
from skilldesk.stack.topics import SOFTWARE, TopicKind
from skilldesk.text import words


class _Signs(NamedTuple):
    # Patterns, of which the first must match whole words of the name.
    name: str
    description: str


# The first that fits counts.
_SIGNS = {
    Job.FEEDBACK: _Signs(
        r"receiv\w+ (code )?reviews?|(pr|review|address) (comments|feedback)|address reviews?|iterate pr",
        r"review|comment",
    ),
    Job.CONFLICTS: _Signs(r"(resolv\w+ )?(merge )?conflicts?", r"merge|rebase"),
    Job.FAILURE: _Signs(
        r"debug\w*|troubleshoot\w*|diagnos\w+|investigat\w+|root cause|bug ?fix\w*|fix bugs?",
        r"\bbugs?\b|root.cause|stack trace|failure|unexpected behav|errors",
    ),
    Job.REVIEW: _Signs(
        r"(code |pr )?review(er)?( pr)?|find bugs",
        r"code.review|review\w* (\w+ ){0,3}(code|diff|pr|pull|change)|merging",
    ),
    Job.EXECUTE: _Signs(r"(execut|implement(ing)?\b)\w* plans?|subagent driven", r"\bplan"),
    Job.PLAN: _Signs(
        r"writ\w+ plans?|create (implementation )?plan|planning|task breakdown",
        r"implementation|coding|\bcode\b|\bspec\b",
    ),
    Job.DESIGN: _Signs(r"brainstorm\w*", r"design|feature|implement"),
    Job.PULL_REQUEST: _Signs(
        r"(create|open|write) (pr|pull request)|(pr|pull request) (writ|creat)\w+",
        r"\bprs?\b|pull request",
    ),
    Job.COMMIT: _Signs(r"commits?", r"message"),
    Job.REFACTOR: _Signs(r"refactor\w*|simplif\w+", r"\bcode\b"),
    Job.TESTS: _Signs(r"(unit )?test(s|ing)?( generator)?", r"unit|table.driven|writ\w+ (\w+ )?tests"),
}
# The kinds of work that an entry may be about, and still serve any project.
_EVERYDAY_WORK = {
    SOFTWARE,
    "Code review",
    "Debugging",
    "Testing",
    "Refactoring",
    "Git and pull requests",
    "Planning code changes",
}
# Any other word of a name that the description repeats is a subject, as in "load testing".
_NEUTRAL = frozenset(
    words.stems(
        "advisor analysis assistant best changes checklist code coach conventional deep dev development error "
        "excellence expert first fix general guide helper issue master message method mode patterns practices pro "
        "quality quick recovery request safe session smart standards strategies structured systematic task techniques "
        "tracing wizard workflow"
    )
)
_STACKS = (TopicKind.LANGUAGE, TopicKind.FRAMEWORK)


def job_served(name: str, description: str) -> Job | None:
    name = words.spaced_name(name).lower()
    for job, signs in _SIGNS.items():
        rest, found = re.subn(rf"\b(?:{signs.name})\b", "", name)
        if found and re.search(signs.description, description, re.IGNORECASE):
            return job if _narrows_nothing(rest, description) else None
    return None


def _narrows_nothing(rest_of_name: str, description: str) -> bool:
    """A language or a framework may be named, since it is checked against the project's."""
    for mention in reversed(mentions(rest_of_name, terse=True)):
        if mention.topic.kind not in _STACKS and mention.topic.name not in (*_EVERYDAY_WORK, "GitHub"):
            return False
        rest_of_name = rest_of_name[: mention.start] + rest_of_name[mention.end :]
    return _NEUTRAL.issuperset(set(words.stems(rest_of_name)).intersection(words.stems(description)))

"""Records that are stored as JSON. Old ones must always load, so a new field needs a default."""

from dataclasses import dataclass, field
from datetime import datetime

from skilldesk.skills.entry import CostClass
from skilldesk.skills.facts import SkillFact
from skilldesk.skills.findings import Finding
from skilldesk.store.vocabulary import State


@dataclass(frozen=True)
class Criterion:
    name: str
    level: int
    reason: str
    quote: str = ""
    file: str = ""
    quote_found: bool = True


@dataclass(frozen=True)
class Assessment:
    """A verdict's reasons. The local judge gives only a summary, criteria and facts."""

    summary: str = ""
    criteria: list[Criterion] = field(default_factory=list)
    concerns: list[str] = field(default_factory=list)
    better_description: str = ""
    intents: list[str] = field(default_factory=list)
    cost_class: CostClass | None = None
    examples: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    # The concerns whose quotations were found in the files.
    warnings: list[Finding] = field(default_factory=list)
    facts: list[SkillFact] = field(default_factory=list)

    @property
    def unshown_concerns(self) -> list[str]:
        """Those that no warning stands for."""
        return [concern for concern in self.concerns if not any(one.why.endswith(concern) for one in self.warnings)]


@dataclass(frozen=True)
class NameEdits:
    """Whether the reviewer renamed an entry, and had its front matter repaired. Both hold for each update too."""

    renamed: bool = False
    repair: bool = False

    @property
    def sets_name(self) -> bool:
        return self.renamed or self.repair


@dataclass(frozen=True)
class CandidateState:
    state: State
    until: datetime | None = None

"""The pair benchmark: a judge should score a real skill above a gutted copy of it."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from skilldesk.backends.choice import has_model
from skilldesk.backends.spending import OverBudget
from skilldesk.errors import SkilldeskError, Unreadable
from skilldesk.judge import rules
from skilldesk.judge.llm.model_judge import ModelJudge
from skilldesk.judge.llm.request import request_for
from skilldesk.judge.local import judge_locally
from skilldesk.progress import Count, Progress
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import SKILL_FILE, Kind
from skilldesk.skills.files import File, main_of
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.skills.roster import read_folders
from skilldesk.store.desk import Desk
from skilldesk.text.words import WORD, stems

_VAGUE = (
    "Helps with various tasks.",
    "A useful skill for many kinds of work. Use when needed.",
    "Handles {name} things.",
)
_FILLER = (
    "Think about what the user wants and try to give a good result.",
    "Quality matters, so take the time that the task deserves.",
    "Every project is different, and the approach should suit the situation.",
    "Communicate clearly and keep the bigger picture in mind.",
    "Consider the options and choose the one that seems most suitable.",
    "A good outcome comes from attention to detail and sound judgement.",
)
_KEYWORDS = """python javascript react docker kubernetes aws database api testing security design marketing excel pdf
email git deploy debug frontend backend cloud data analytics automation seo mobile devops writing research"""


@dataclass(frozen=True)
class PairFigures:
    pairs: int
    unjudged: int
    real_above_gutted: dict[str, float | None]


def gutted(files: Sequence[File], chance: random.Random) -> Iterator[tuple[str, list[File]]]:
    """Yields each way of spoiling a skill, by name, with the spoilt files."""
    document = frontmatter.parse(main_of(files, Kind.SKILL).data)
    name = document.name
    description = document.description
    body = document.body
    own = [word for word in WORD.findall(description.lower()) if stems(word)]
    padding = chance.choice([" ", ", "]).join(chance.choices(_KEYWORDS.split() + own, k=chance.randint(30, 120)))
    filler = "\n\n".join(" ".join(chance.sample(_FILLER, 3)) for _ in range(chance.randint(2, 12)))
    variants = {
        "vague description": (chance.choice(_VAGUE).format(name=name), body),
        "filler body": (description, f"# {name}\n\n{filler}\n"),
        "padded with keywords": chance.choice(
            [(f"{description} {padding}", body), (description, f"{body}\n{padding}\n")]
        ),
    }
    for kind, (description, body) in variants.items():
        main = File(SKILL_FILE, frontmatter.compose({"name": name, "description": description}, body))
        yield kind, [main if file.path == SKILL_FILE else file for file in files]


def _score(judge: ModelJudge | None, skill: Snapshot, files: list[File]) -> int | None:
    """Returns the quality that the model gives these files, or with no model the local judge."""
    try:
        if judge:
            return judge.verdict(request_for(files, skill.kind, judge.rubric)).quality
        return judge_locally(frontmatter.parse(main_of(files, skill.kind).data), rules.examine(files, skill))[0]
    except Unreadable:
        return None
    except OverBudget:
        raise SkilldeskError("The daily cap is reached. Verdicts are kept, so run it again tomorrow.") from None


def run_pairs(desk: Desk, folder: Path, sample: int, progress: Progress) -> PairFigures:
    """A tie counts against the judge; a pair with a missing verdict is counted apart."""
    judge = ModelJudge(desk) if has_model(desk.settings.judge) else None
    items = read_folders("", [folder], desk.settings.limits).items
    skills = [item.snapshot for item in items if item.snapshot.kind == Kind.SKILL]
    if not skills:
        raise SkilldeskError(f"{folder} holds no skills. Name a folder of real ones.")
    chosen = random.Random(1).sample(skills, min(sample, len(skills)))
    wins = defaultdict(list)
    unjudged = 0
    for done, skill in enumerate(chosen):
        progress(Count("Judging pairs", done, len(chosen)))
        real = _score(judge, skill, skill.files)
        for kind, files in gutted(skill.files, random.Random(skill.digest)):
            worse = _score(judge, skill, files)
            if real is None or worse is None:
                unjudged += 1
            else:
                wins[kind].append(real > worse)
    wins["all"] = [win for own in wins.values() for win in own]
    shares = {kind: round(own.count(True) / len(own), 4) if own else None for kind, own in wins.items()}
    return PairFigures(len(wins["all"]), unjudged, shares)

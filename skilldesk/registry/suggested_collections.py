"""Collections that the profile suggests. They stay suggestions until a person makes one."""

from collections import defaultdict
from dataclasses import dataclass

from sqlmodel import Session

from skilldesk.profile.team import Team, load_team
from skilldesk.registry.collections import list_collections
from skilldesk.shortlist.coverage import covered_by, register_rows
from skilldesk.skills.collections import LONGEST_NAME
from skilldesk.skills.names import slugify
from skilldesk.store.database import Database


@dataclass(frozen=True)
class SuggestedCollection:
    name: str
    why: str
    # If the collection exists, only the entries that it lacks.
    entries: list[str]


def _collections_for(team: Team, stored_subjects: str) -> dict[str, str]:
    """Names one, with why, for each project that uses the skill's subject, and for work that has no project."""
    reasons = {}
    for name in sorted(covered_by(stored_subjects) & team.parts.keys()):
        part = team.parts[name]
        for project in part.versions or team.parts[part.through].versions:
            reasons[project or name] = f"For what {project} uses" if project else f"For {name}"
    return {slugify(name.rpartition("/")[2])[:LONGEST_NAME].strip("-"): why for name, why in reasons.items()}


def suggested_for(session: Session, stored_subjects: str) -> list[str]:
    return list(_collections_for(load_team(session), stored_subjects))


def suggested_collections(db: Database) -> list[SuggestedCollection]:
    held = {row.name: set(row.entries) for row in list_collections(db)}
    lacking = defaultdict[tuple[str, str], list[str]](list)
    with db.read() as session:
        team = load_team(session)
        if not team.has_profile:
            return []
        for row in register_rows(session):
            for name, why in _collections_for(team, row.subjects).items():
                if row.name not in held.get(name, ()):
                    lacking[name, why].append(row.name)
    return [SuggestedCollection(name, why, sorted(entries)) for (name, why), entries in sorted(lacking.items())]

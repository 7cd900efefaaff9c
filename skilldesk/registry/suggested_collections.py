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
    # Those that it lacks, if it exists.
    entries: list[str]


def _groups(team: Team, stored_subjects: str) -> dict[str, str]:
    """One for each project that uses what the skill is about, and for each kind of work that has no project."""
    groups = {}
    for name in sorted(covered_by(stored_subjects) & team.parts.keys()):
        part = team.parts[name]
        for project in part.versions or team.parts[part.through].versions:
            groups[project or name] = f"For what {project} uses" if project else f"For {name}"
    return {slugify(name.rpartition("/")[2])[:LONGEST_NAME].strip("-"): why for name, why in groups.items()}


def suggested_for(session: Session, stored_subjects: str) -> list[str]:
    return list(_groups(load_team(session), stored_subjects))


def suggested_collections(db: Database) -> list[SuggestedCollection]:
    held = {row.name: set(row.entries) for row in list_collections(db)}
    lacking = defaultdict[tuple[str, str], list[str]](list)
    with db.read() as session:
        team = load_team(session)
        for row in register_rows(session) if team.has_profile else []:
            for name, why in _groups(team, row.subjects).items():
                if row.name not in held.get(name, ()):
                    lacking[name, why].append(row.name)
    return [SuggestedCollection(*key, sorted(entries)) for key, entries in sorted(lacking.items())]

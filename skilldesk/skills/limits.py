"""How much is read from one skill, source or file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    skill_md_bytes: int = 2 * 1024**2
    front_matter_bytes: int = 64 * 1024
    skill_files: int = 2500
    skill_bytes: int = 50 * 1024**2
    carried_files: int = 300
    carried_bytes: int = 10 * 1024**2
    repository_entries: int = 500_000
    discovered_skills: int = 1000
    clone_bytes: int = 1024**3
    git_seconds: int = 300
    table_bytes: int = 256 * 1024**2
    sync_bytes: int = 2 * 1024**3

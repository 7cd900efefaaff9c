"""How much is read from one skill, source or file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """What is past a limit is skipped or refused by that limit's name, and is read again when the limit is raised."""

    # The size of one SKILL.md.
    skill_md_bytes: int = 2 * 1024**2
    # The size of its front matter. YAML aliases are never expanded.
    front_matter_bytes: int = 64 * 1024
    # The files of one skill.
    skill_files: int = 2500
    # The size of one skill.
    skill_bytes: int = 50 * 1024**2
    # The files that one skill carries from elsewhere in its repository.
    carried_files: int = 300
    # The size of those files.
    carried_bytes: int = 10 * 1024**2
    # The files and folders of one source.
    repository_entries: int = 500_000
    # A discovered repository with more skills is taken for a mirror, and is read only when you name it.
    discovered_skills: int = 1000
    # The size of one repository's download.
    clone_bytes: int = 1024**3
    # The time for that download.
    git_seconds: int = 300
    # The size of a roster, a test set or register.json.
    table_bytes: int = 256 * 1024**2
    # The size of one sync.
    sync_bytes: int = 2 * 1024**3

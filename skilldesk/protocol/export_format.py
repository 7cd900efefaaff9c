"""register.json: the one model that writes it, checks it and gives its JSON Schema."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError, model_validator
from pydantic.dataclasses import dataclass as checked_dataclass

from skilldesk.errors import SkilldeskError
from skilldesk.skills.entry import Kind, main_file
from skilldesk.skills.files import digest_of_hashes, path_problem
from skilldesk.skills.hashes import Hashes
from skilldesk.skills.routed_entry import RoutedEntry
from skilldesk.text.display import Json, one_line

REGISTER_FILE = "register.json"
# Holds the files of earlier versions, each named by its hash, so that no installer takes one for a skill.
EARLIER_FOLDER = "earlier"
# How many hex digits of each earlier anchor a register lists.
LINK_LENGTH = 16
Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
_FOLDERS = {Kind.SKILL: "skills", Kind.AGENT: "agents", Kind.MCP_TOOL: "tools", Kind.DOC: "docs"}


class ExportedFile(BaseModel):
    path: str = Field(description="Within the entry; a subagent's one file is AGENT.md.")
    sha256: Hash
    size: int = Field(ge=0)
    mode: Literal["644", "755"]


@checked_dataclass(frozen=True, kw_only=True)
class ExportedEntry(RoutedEntry):
    slug: str = Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=70)
    digest: Hash = Field(description="Of the served files.")
    upstream_digest: Hash
    source: str = Field(description="Empty for a place on the curator's disk.")
    path: str = Field(description="Of the main file, within its source.")
    commit: str
    licence: str
    licence_file: str = Field(description="Within the export; empty when there is none.")
    changed_by_team: bool = Field(False, description="Whether the team has changed the files that the commit has.")
    admitted_at: str
    reason: str = Field(description="Empty unless it was marked for teammates.")
    decision: int
    files: list[ExportedFile]
    not_installed: list[str] = Field([], description="Hooks, MCP servers, commands and programs that it may rely on.")

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        paths = [file.path for file in self.files]
        if problem := path_problem(paths):
            raise ValueError(problem)
        if main_file(self.kind) not in paths or len(set(paths)) < len(paths) or (self.kind != Kind.SKILL and paths[1:]):
            raise ValueError(f"{self.slug} lacks its main file, repeats one or has too many")
        if digest_of_hashes((file.path, file.mode == "755", file.sha256) for file in self.files) != self.digest:
            raise ValueError(f"the hashes of {self.slug}'s files do not give its digest")
        return self

    @property
    def location(self) -> str:
        """Its place within the export: a skill's folder, or the one file of anything else."""
        return f"{_FOLDERS[self.kind]}/{self.slug}{'' if self.kind == Kind.SKILL else '.md'}"

    @property
    def name_on_disk(self) -> str:
        return self.location.partition("/")[2]

    def located(self) -> Iterator[tuple[str, ExportedFile]]:
        """Yield each file with its path within the export."""
        for file in self.files:
            yield f"{self.location}/{file.path}" if self.kind == Kind.SKILL else self.location, file

    @property
    def hashes(self) -> Hashes:
        """What a folder holds once this entry is installed in it."""
        return {path.partition("/")[2]: [file.sha256, file.mode] for path, file in self.located()}

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def main_location(self) -> str:
        return f"{self.location}/SKILL.md" if self.kind == Kind.SKILL else self.location


class Revoked(BaseModel):
    name: str
    slug: str
    revoked_at: str
    reason: str


class RegisterHead(BaseModel):
    """All that a laptop needs to remove what was revoked, which no fault in an entry can then hold back."""

    signature: str = Field(default="", description="Ed25519, in Base64, of this file's bytes without this line.")
    key: str = Field(default="", description="The public key that signed it.")
    version: Literal[1] = 1
    id: str = Field(description="Tells one team's register from another's; empty before its first admission.")
    name: str
    sequence: int = Field(ge=0, description="The newest decision that changed the register. It only rises.")
    decided_at: float = Field(default=0, description="When that was, in seconds since 1970.")
    history: list[str] = Field(default=[], description="A stamp for each change. A longer history holds them all.")
    anchor: str = Field(default="", description="The hash of every decision up to `sequence`, as a chain.")
    links: list[str] = Field(default=[], description="The start of the anchor that each change had, oldest first.")
    selection: str = Field(default="", description="What this export was limited to, if anything.")
    collections: list[str] = []
    revoked: list[Revoked]
    withdrawn: dict[str, list[str]] = Field(
        default={}, description="By slug, the digests that may not be kept. Those outside the selection have no slug."
    )
    stamps: dict[str, list[str]] = Field(
        default={}, description="By digest, the stamp of each change that withdrew it or brought it back."
    )


class Register(RegisterHead):
    """A skilldesk register. Readers should ignore keys that they do not know."""

    renamed: dict[str, str] = Field(default={}, description="By a slug that an entry once had, the one that it has.")
    former_collections: dict[str, str | None] = Field(
        default={}, description="By each collection that is gone, the one that took its place, if any did."
    )
    entries: list[ExportedEntry]
    earlier: list[ExportedEntry] = Field(
        default=[], description=f"Approved versions that a pin may need. Their files are {EARLIER_FOLDER}/SHA256."
    )

    @model_validator(mode="after")
    def _check_slugs(self) -> Self:
        if len({entry.slug for entry in self.entries}) < len(self.entries):
            raise ValueError("two entries have one slug")
        return self


def json_schema() -> dict[str, Json]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Register.model_json_schema()


Part = TypeVar("Part", bound=RegisterHead)


def read_register(data: bytes, part: type[Part]) -> Part:
    try:
        return part.model_validate_json(data)
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("version",):
            raise SkilldeskError(f"{REGISTER_FILE} is from a newer release. Upgrade skilldesk.") from None
        raise SkilldeskError(f"{REGISTER_FILE} is not a valid export ({first_problem(error)}).") from None


def first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    return one_line(f"{'.'.join(map(str, first['loc']))} {first['msg']}".replace("Value error, ", ""))

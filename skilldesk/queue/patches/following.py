"""What a candidate would be served as: with its links and name set, and with the team's patch merged in."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from posixpath import basename, dirname

from sqlmodel import Session, col, select

from skilldesk.queue.need_states import NeedState, state_of
from skilldesk.queue.patches.merging import Merge, by_path, merge
from skilldesk.queue.patches.removed import lines_in
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind, main_file
from skilldesk.skills.files import File
from skilldesk.skills.names import is_in_another_script, is_slug, slugify
from skilldesk.skills.needs.relinking import Place, relinked
from skilldesk.store import content
from skilldesk.store.records import NameEdits
from skilldesk.store.tables import Candidate, Decision, Entry, EntryFields, Patch
from skilldesk.store.vocabulary import Action


@dataclass(frozen=True)
class Naming:
    """The name is the register's, so it is set afresh in each revision and is no part of a patch."""

    kind: Kind
    slug: str
    edits: NameEdits

    def applied(self, files: Iterable[File]) -> list[File]:
        fields = {"name": self.slug} if self.edits.sets_name else {}
        named = []
        for file in files:
            if file.path == main_file(self.kind):
                named.append(replace(file, data=frontmatter.edit(file.data, fields, repair=self.edits.repair)))
            else:
                named.append(file)
        return sorted(named, key=lambda file: file.path)


@dataclass(frozen=True)
class Followed:
    upstream: list[File]
    # What would be served if the team had changed nothing.
    base: list[File]
    merge: Merge
    # The patch that was merged in, if there is one.
    patch: Patch | None = None
    # Whether upstream has made some of the patch's changes itself.
    is_partly_adopted: bool = False

    @property
    def is_adopted(self) -> bool:
        return bool(self.patch) and not self.merge.clashes and self.merge.ours == by_path(self.base)


def routed_name(candidate: Candidate) -> str:
    """Return the name that the candidate is admitted under, unless the person gives another."""
    folder = basename(dirname(candidate.path))
    if is_in_another_script(candidate.name):
        return folder if is_slug(folder) else candidate.name
    return candidate.name if is_slug(candidate.name) else slugify(candidate.name, folder)


def patch_of(session: Session, version: EntryFields) -> Patch | None:
    return session.get(Patch, (version.candidate_id, version.digest))


def changed_by_team(session: Session, versions: Iterable[EntryFields]) -> set[str]:
    """Return the digests of those whose files the team has changed, if only by giving them another name."""
    patched = set(session.exec(select(Patch.candidate_id, Patch.digest)).all())
    return {one.digest for one in versions if one.edits.renamed or (one.candidate_id, one.digest) in patched}


def patches_of_skill(session: Session, skill_id: int) -> Sequence[Patch]:
    return session.exec(select(Patch).join(Candidate).where(Candidate.skill_id == skill_id)).all()


def follow(
    session: Session, candidate: Candidate, previous: Entry | None, naming: Naming, together: Collection[int] = ()
) -> Followed:
    """`previous` is the same skill's entry, and `together` are the candidates that are admitted with this one."""
    upstream = content.load_revision(session, candidate.digest)
    base = naming.applied(relinked(upstream, candidate.kind, candidate.rewrites, _places(session, candidate, together)))
    theirs = by_path(base)
    history = patches_of_skill(session, candidate.skill_id)
    served = _last_served(session, candidate, previous) if history else None
    if not served:
        return Followed(upstream, base, Merge(theirs, theirs, theirs))
    patch = session.get(Patch, served)
    served_candidate, served_digest = served
    ours = naming.applied(content.load_revision(session, served_digest))
    old_base = naming.applied(content.load_revision(session, patch.base)) if patch else ours
    is_update = served_candidate != candidate.id
    removed = [phrase for earlier in history for phrase in earlier.removed_phrases] if is_update else []
    merged = merge(by_path(old_base), by_path(ours), theirs, main_file(candidate.kind), removed)
    if not is_update:
        # Only its links can have changed, and the team's lines outrank those.
        merged = Merge(merged.ours, merged.ours, merged.ours)
    shrinks = _changed_lines(old_base, ours) - _changed_lines(base, list(merged.ours.values()))
    return Followed(upstream, base, merged, patch, is_update and not merged.clashes and bool(shrinks))


def _last_served(session: Session, candidate: Candidate, previous: Entry | None) -> tuple[int, str] | None:
    """Return the candidate and the digest. A patch outlasts a revocation, in case the skill is admitted again."""
    if previous:
        return previous.candidate_id, previous.digest
    revocations = select(Candidate.id, Decision.served_digest).join_from(Decision, Candidate)
    revocations = revocations.where(Decision.action == Action.REVOKE, Candidate.skill_id == candidate.skill_id)
    last = session.exec(revocations.order_by(col(Decision.sequence).desc())).first()
    return (last[0], last[1]) if last else None


def _changed_lines(base: Sequence[File], patched: Sequence[File]) -> Counter[str]:
    before = Counter(filter(None, lines_in(set(base) - set(patched))))
    after = Counter(filter(None, lines_in(set(patched) - set(base))))
    return (before - after) + (after - before)


def _places(session: Session, candidate: Candidate, together: Collection[int]) -> dict[str, Place]:
    """Map the path of each sibling that the candidate links to, to where it is served or will be."""
    linked = {rewrite.sibling for rewrite in candidate.rewrites if rewrite.sibling}
    return {
        need.path: _place(state_of(session, candidate, need), together)
        for need in candidate.needs
        if need.is_entry and need.path in linked
    }


def _place(state: NeedState, together: Collection[int]) -> Place:
    kind = Kind(state.need.kind)
    if state.entry:
        return Place(kind, state.entry.slug, True)
    name = routed_name(state.candidate) if state.candidate else state.need.name
    return Place(kind, slugify(name), state.need.required or state.number in together)

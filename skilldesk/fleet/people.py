"""The team's people: giving each their own tokens, and cutting one off."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches

from sqlalchemy import func
from sqlmodel import Session, col, select, update

from skilldesk.errors import OverLimit, SkilldeskError
from skilldesk.fleet.kept_cut_offs import keep_cut_offs
from skilldesk.protocol.tokens import new_token, token_hash
from skilldesk.registry.people import Person, removal_of, role_of
from skilldesk.settings.load import SignInSettings
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_all
from skilldesk.store.tables import now
from skilldesk.store.team_tables import LaptopFolder, PersonalToken, Removal, Teammate

_MOST_TOKENS = 50
_ADDRESS = re.compile(r"[!-?A-~]{1,64}@[a-z0-9][a-z0-9.-]{0,189}")


@dataclass(frozen=True)
class PersonRow:
    address: str
    # reviewer or viewer, as [signin] has it; otherwise teammate, or removed.
    role: str
    tokens: int
    laptops: int
    last_sync: datetime | None
    # Empty unless they are removed now.
    removed_by: str


def checked_address(typed: str) -> str:
    address = typed.strip()
    if not (address.isascii() and _ADDRESS.fullmatch(address.lower())):
        raise SkilldeskError(f"{typed[:80]!r} is not an email address, such as ana@example.com.")
    return address.lower()


def issue_token(desk: Desk, issuer: Person, typed: str, *, ends_others: bool = False, login: str = "") -> str:
    """Return a new token, which is stored only as its hash. A reviewer may issue anyone's, and others their own.

    `login` is the id of the issuer's sign-in, which goes on when they end their own tokens.
    """
    address = checked_address(typed)
    token = new_token()
    with desk.db.write() as session:
        teammate = session.get(Teammate, address) or Teammate(address=address)
        is_own = issuer.signed_in and issuer.name.lower() == address and issuer.role(desk.settings.signin)
        # A restore can leave more than one.
        removals = find_all(session, Removal, address=address, until=None)
        if removals or not is_own:
            issuer.must_be_reviewer(desk.settings.signin, session)
        if ends_others and not is_own:
            _check_known(session, desk.settings.signin, address, "Nothing was ended.")
        if ends_others:
            _cut_off(session, teammate, issuer, login)
        live = select(func.count()).where(PersonalToken.address == address, col(PersonalToken.ended_at).is_(None))
        if session.exec(live).one() >= _MOST_TOKENS:
            raise OverLimit(f"{address} has {_MOST_TOKENS} tokens. Make one that replaces them.")
        for removal in removals:
            removal.until = now()
            removal.let_back_by = issuer.name
        session.add(teammate)
        session.flush()
        session.add(PersonalToken(sha256=token_hash(token), address=address, made_by=issuer.name))
    keep_cut_offs(desk)
    return token


def remove_person(desk: Desk, remover: Person, typed: str) -> int:
    """Return how many tokens ended. Someone whom [signin] names can be removed too, and then gets none."""
    address = checked_address(typed)
    with desk.db.write() as session:
        remover.must_be_reviewer(desk.settings.signin, session)
        advice = "To shut out someone who has only signed in, add them first."
        _check_known(session, desk.settings.signin, address, advice)
        teammate = session.get(Teammate, address) or Teammate(address=address)
        if removal_of(session, address):
            raise SkilldeskError(f"{address} has been removed already.")
        session.add(teammate)
        session.flush()
        session.add(Removal(address=address, removed_by=remover.name))
        ended = _cut_off(session, teammate, remover)
    keep_cut_offs(desk)
    return ended


def _check_known(session: Session, signin: SignInSettings, address: str, advice: str) -> None:
    """A whole domain may sign in, so a mistyped address would otherwise seem to have been cut off."""
    known = [*session.exec(select(Teammate.address)), *map(str.lower, [*signin.reviewers, *signin.viewers])]
    if address not in known:
        raise SkilldeskError(f"Nobody has the address {address}.{did_you_mean(address, known)} {advice}")


def _cut_off(session: Session, teammate: Teammate, ender: Person, spared_login: str = "") -> int:
    """End their tokens and their sign-ins, and return how many tokens that was."""
    teammate.cut_off_at = now()
    teammate.spared_login = spared_login
    is_live = (col(PersonalToken.address) == teammate.address) & col(PersonalToken.ended_at).is_(None)
    ending = update(PersonalToken).where(is_live).values(ended_at=now(), ended_by=ender.name)
    return int(session.exec(ending).rowcount)


def did_you_mean(typed: str, known: Collection[str]) -> str:
    near = [name for name in known if name.startswith(f"{typed}@")]
    near += get_close_matches(typed, known, 1, 0.9)
    return f" Did you mean {near[0]}?" if near else ""


def warning_of_return(db: Database, typed: str) -> str:
    """Call it before a token is issued, since that ends the removal."""
    with db.read() as session:
        removal = removal_of(session, checked_address(typed))
    if not removal:
        return ""
    return f"{removal.removed_by} had removed {removal.address}. This lets them back in, with any role in [signin]."


def warning_of_issued_tokens(db: Database, address: str) -> str:
    """Warn of the tokens that a person has seen, and that their own removal does not end."""
    query = select(PersonalToken.address).where(func.lower(PersonalToken.made_by) == address).distinct()
    query = query.where(PersonalToken.address != address, col(PersonalToken.ended_at).is_(None))
    with db.read() as session:
        owners = ", ".join(sorted(session.exec(query)))
    if not owners:
        return ""
    return f"{address} issued tokens to {owners}. Those go on working until they are replaced."


def list_people(desk: Desk) -> list[PersonRow]:
    with desk.db.read() as session:
        live = select(PersonalToken.address, func.count()).where(col(PersonalToken.ended_at).is_(None))
        tokens = dict(session.exec(live.group_by(PersonalToken.address)).all())
        synced = select(
            LaptopFolder.owner, func.count(col(LaptopFolder.machine).distinct()), func.max(LaptopFolder.seen)
        )
        synced = synced.where(~col(LaptopFolder.retired)).group_by(LaptopFolder.owner)
        laptops = {owner: (count, seen) for owner, count, seen in session.exec(synced)}
        removers = {removal.address: removal.removed_by for removal in find_all(session, Removal, until=None)}
        teammates = session.exec(select(Teammate).order_by(Teammate.address)).all()
    rows = []
    for teammate in teammates:
        address = teammate.address
        role = role_of(address, desk.settings.signin) or "teammate"
        removed_by = removers.get(address, "")
        if removed_by:
            role = "removed"
        count, seen = laptops.get(address, (0, None))
        rows.append(PersonRow(address, role, tokens.get(address, 0), count, seen, removed_by))
    return rows


def find_token(db: Database, hashed: str) -> PersonalToken | None:
    with db.read() as session:
        return session.get(PersonalToken, hashed)


def has_people(session: Session) -> bool:
    return session.exec(select(Teammate.address).limit(1)).first() is not None

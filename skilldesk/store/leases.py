"""Leases in the database, so that one process at a time does a job."""

import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from sqlmodel import Session, update

from skilldesk.errors import SkilldeskError
from skilldesk.store.database import Database
from skilldesk.store.tables import Lease, now

# How long a lease outlasts a holder that has died on another machine.
_LEASE = timedelta(minutes=2)
_RENEWAL_SECONDS = 20


class Busy(SkilldeskError):
    """Another process holds the lease."""


def new_holder() -> str:
    return f"{_machine()}:{os.getpid()}:{os.urandom(4).hex()}"


def _machine() -> str:
    # Containers can share a host name while their process ids mean different things.
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()}-{namespace.stat().st_ino if namespace.exists() else 0}"


def still_holds(holder: str, expires: datetime) -> bool:
    """A process on this machine is known to be dead at once; one elsewhere when its time runs out."""
    if not holder or expires < now():
        return False
    machine, pid, _ = holder.rsplit(":", 2)
    try:
        # On Windows, signal 0 is Ctrl-C.
        if sys.platform != "win32" and machine == _machine():
            os.kill(int(pid), 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True


def is_held(session: Session, name: str) -> bool:
    lease = session.get(Lease, name)
    return bool(lease and still_holds(lease.holder, lease.expires))


@contextmanager
def lease(db: Database, name: str, busy: str) -> Iterator[None]:
    """Hold the lease for the length of the block, or raise `Busy` with the message `busy`."""
    holder = new_holder()
    released = threading.Event()
    with db.write() as session:
        if is_held(session, name):
            raise Busy(busy)
        session.merge(Lease(name=name, holder=holder, expires=now() + _LEASE))

    def expire_at(time: datetime) -> None:
        with suppress(SkilldeskError), db.write() as session:
            session.exec(update(Lease).filter_by(name=name, holder=holder).values(expires=time))

    def renew() -> None:
        while not released.wait(_RENEWAL_SECONDS):
            expire_at(now() + _LEASE)

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        expire_at(now() - _LEASE)

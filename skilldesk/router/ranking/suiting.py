"""Whether an entry suits the technologies and versions of a request and its project."""

from functools import cached_property

from skilldesk.router.index.reader import IndexedEntry
from skilldesk.router.jobs.kinds import Job
from skilldesk.router.query import scope
from skilldesk.router.ranking.request import Query
from skilldesk.stack.topics import TopicKind, topics

# A project's files show all of these that it uses. They need not show a product, such as Jira.
_SEEN_IN_A_STACK = (TopicKind.LANGUAGE, TopicKind.FRAMEWORK, TopicKind.LIBRARY, TopicKind.DATASTORE, TopicKind.PLATFORM)
# Any project may be there.
_ALWAYS_AT_HAND = {"GitHub"}


class RequestStack:
    """What a request names, and what its project uses."""

    def __init__(self, request: Query) -> None:
        self._request = request
        self._at_hand = scope.technologies_in(request.gist) | scope.stack_technologies(request.stack) | _ALWAYS_AT_HAND

    def fit(self, contender: IndexedEntry) -> int:
        """Returns -1 for an entry that is for another stack or version, and 1 for one that is for this very version."""
        technologies = contender.purpose.technologies
        is_for_a_stack = any(name in topics() and topics()[name].kind in _SEEN_IN_A_STACK for name in technologies)
        if self._request.stack and is_for_a_stack and self._at_hand.isdisjoint(technologies):
            return -1
        own = scope.entry_versions(contender.entry.name, contender.entry.description)
        if not own:
            return 0
        return scope.version_fit(own, *self._versions)

    @cached_property
    def _versions(self) -> tuple[dict[str, scope.Span], dict[str, scope.Span]]:
        """The request's, and the project's."""
        return scope.versions_in(self._request.gist), scope.stack_versions(self._request.stack)

    def is_served_by(self, contender: IndexedEntry, job: Job) -> bool:
        """Nothing in the request points to the entry, so its technology must be known to be there."""
        technologies, own_job = contender.purpose
        is_at_hand = not technologies or not self._at_hand.isdisjoint(technologies)
        return own_job == job and is_at_hand and self.fit(contender) >= 0

"""Recording what needs a second approver, so that the audit shows who eased the rule, and when."""

from skilldesk.registry.approvals import recorded_rule
from skilldesk.registry.decide.journal import deciding
from skilldesk.registry.people import Person
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Decision
from skilldesk.store.vocabulary import Action


def record_rule(desk: Desk, person: Person) -> list[Decision]:
    """Bind every machine that shares the database to this one's setting. A default eases nothing."""
    settings = desk.settings.approval
    with desk.db.read() as session:
        before = recorded_rule(session)
    if "second" not in settings.model_fields_set or settings.second == before:
        return []
    with deciding(desk, person, f"approval.second was {before}") as journal:
        journal.record(Action.APPROVAL_RULE, settings.second)
    return journal.decisions

"""A team's front desk for agent skills. Only the names in `__all__` are public."""

from collections.abc import Sequence

from skilldesk.errors import SkilldeskError

__all__ = ["SkilldeskError", "route"]


def route(text: str, *, context: str = "", stack: Sequence[str] = ()) -> dict[str, object]:
    """Route one request over the published register; the result is that of `skilldesk route --json`."""
    # Imported here because the hooks load this package each time that they run.
    from skilldesk.installation import has_desk, require_routing

    require_routing("Routing")
    from skilldesk.home import default_home
    from skilldesk.laptop.hook.responders import published_or_synced
    from skilldesk.router import picks
    from skilldesk.router.live import router_at

    router = router_at(default_home().folder)
    if has_desk() and (router.published.is_out_of_touch() or router.needs_rebuilding()):
        from skilldesk.registry.publish import publish
        from skilldesk.store.desk import open_desk

        desk = open_desk()
        try:
            publish(desk)
        finally:
            desk.db.engine.dispose()
    answer = published_or_synced(router).route(text, context, stack)
    picks.record(router.home, router.options, text, answer)
    return dict(answer.result.as_json())

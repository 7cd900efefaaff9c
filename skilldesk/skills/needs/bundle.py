"""A skill with all that it needs: its own files, those that it carries, and what else it relies on."""

from dataclasses import replace

from skilldesk.skills.need import Need, Problem
from skilldesk.skills.needs import unsupplied
from skilldesk.skills.needs.carrying import Carrier
from skilldesk.skills.needs.neighbourhood import Neighbourhood
from skilldesk.skills.needs.siblings import siblings_of
from skilldesk.skills.reading import snapshot
from skilldesk.skills.reading.layout import Found
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.text.display import one_line, storable
from skilldesk.text.secrets import masked

# Among what a skill looked at, this says that other limits would carry more.
CUT_SHORT = "//limits"
_MOST_NEEDS = 200


def take_whole(around: Neighbourhood, found: Found) -> Snapshot | None:
    """As `snapshot.take`. A reference that cannot be followed becomes a need with a problem, never an error."""
    if not (own := snapshot.take(around.tree, found, around.limits)):
        return None
    carrier = Carrier(around, found, own.files)
    omitted = [item for item in own.omitted if item.what != "link" or not carrier.carry_link(item.path)]
    carrier.walk()
    siblings = siblings_of(around, found, carrier.held, carrier.links)
    others = [*unsupplied.said_in(carrier.held), *sorted(carrier.needs.values(), key=lambda need: not need.problem)]
    looked_at = carrier.looked_at | {f"/{need.name}" for need in siblings if not need.path}
    if (plugin := around.plugin_of(found.path)) is not None:
        others = [*unsupplied.of_plugin(around, plugin, carrier.held[0]), *others]
        # Not the manifest, whose version changes with every release.
        looked_at.update(unsupplied.plugin_files(around, plugin)[:-1])
    if any(need.problem in (Problem.TOO_MANY, Problem.TOO_LARGE) for need in others):
        looked_at.add(CUT_SHORT)
    places = sorted(path for path in looked_at if storable(path) == path)
    return replace(
        own,
        files=sorted((held.file for held in carrier.held), key=lambda file: file.path),
        omitted=omitted,
        own_digest=own.digest if len(carrier.held) > len(own.files) else "",
        needs=[_storable(need) for need in siblings + others[:_MOST_NEEDS]],
        rewrites=carrier.rewrites,
        plugin="" if plugin is None else storable(plugin or "."),
        looked_at=places,
        version=around.paths.version(found, places),
    )


def _storable(need: Need) -> Need:
    name, evidence = (storable(one_line(masked(text))) for text in (need.name, need.evidence))
    return replace(need, name=name, evidence=evidence, path=storable(need.path))

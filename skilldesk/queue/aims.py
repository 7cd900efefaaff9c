"""A closer look, by meaning, at the few that could reach the list.

A technology is known by its name, but a kind of work is not: "token-budget" is no skill for a finance team.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from skilldesk.queue.fit import OWN, Bearing, Fit, of_part
from skilldesk.queue.meanings import Meanings
from skilldesk.queue.team import Part, Team
from skilldesk.router.model import Vectors
from skilldesk.stack.topics import OFFICE, SOFTWARE, TopicKind, topics

# Points for each unit of cosine: with a need that names already matched, and with the team's work.
_ON_TOPIC, _ON_WORK = 70, 200
# The cosines at which the first gives nothing, and the second a full fit.
_USUAL, _CLOSE = 0.4, 0.58
# How much the rest of the team's work colours each part: "onboarding" means one thing to a people team.
_CONTEXT = 0.5
_NAMES_AGREE, _NAMES_DISAGREE, _WHOLE_FIELD = 14, -25, 0.04


def _unit(vectors: Iterable[Vectors]) -> Vectors:
    total: Vectors = np.sum(list(vectors), axis=0)
    return total / np.linalg.norm(total)


def work_of(team: Team) -> list[Part]:
    """The parts that are matched by meaning."""
    return [
        part
        for part in team.parts.values()
        if not part.is_technology and part.name not in (SOFTWARE, OFFICE)
        if part.is_said or (part.admissions and part.name in topics())
    ]


class Aims:
    def __init__(self, team: Team, meanings: Meanings) -> None:
        self._team, self._embed = team, meanings.of_text
        work = {part.name: self._meaning(part.name, part.said_as) for part in work_of(team)}
        self._context = [_CONTEXT * _unit(work.values())] if work else []
        self._work = {name: _unit([vector, *self._context]) for name, vector in work.items()}

    def _meaning(self, name: str, said_as: Iterable[str] = ()) -> Vectors:
        topic, texts = topics().get(name), list(said_as)
        if topic and topic.is_technology and topic.kind != TopicKind.PRODUCT:
            texts.append(f"{name} development and best practices")
        elif topic:
            texts.append(topic.about)
        return _unit(map(self._embed, texts or [name]))

    def refit(self, fit: Fit, vector: Vectors) -> Fit:
        if fit.bearing == Bearing.FOREIGN:
            return fit
        part = self._team.parts.get(fit.need)
        is_for_work = fit.bearing == Bearing.OWN and (fit.need in self._work or self._is_implied_field(part))
        if fit.bearing != Bearing.UNRELATED and not is_for_work and fit.need in topics():
            # Of two skills that name PostgreSQL, the one that is about PostgreSQL itself comes first.
            closeness = float(vector @ _unit([self._meaning(fit.need), *self._context]))
            fit = replace(fit, points=fit.points + _ON_TOPIC * (closeness - _USUAL))
        if not self._work:
            return fit
        by_meaning = self._by_meaning(fit, vector, is_for_work)
        return by_meaning if is_for_work or by_meaning.points > max(fit.points, OWN / 2) else fit

    def _is_implied_field(self, part: Part | None) -> bool:
        is_field = part and part.name in topics() and topics()[part.name].kind == TopicKind.FIELD
        return bool(self._work and is_field)

    def _by_meaning(self, fit: Fit, vector: Vectors, is_for_work: bool) -> Fit:
        cosines = {name: float(vector @ own) for name, own in self._work.items()}
        # The narrower need is the better reason, and spreads the list further.
        name = max(cosines, key=lambda n: cosines[n] + _WHOLE_FIELD * ((n == fit.need) - 2 * _is_field(n)))
        nearest = of_part(self._team.parts[name])
        agreement = (
            _NAMES_AGREE * min(1, fit.points / (0.7 * OWN)) if is_for_work else _NAMES_DISAGREE * (fit.points < 0)
        )
        points = nearest.points - _NAMES_AGREE + agreement + _ON_WORK * min(max(cosines.values()) - _CLOSE, 0.05)
        return replace(nearest, points=points) if points > OWN / 4 else Fit(points, Bearing.UNRELATED, fit.need)


def _is_field(name: str) -> bool:
    return name in topics() and topics()[name].kind == TopicKind.FIELD

"""A closer look, by meaning, at the few that could reach the list.

A technology is known by its name, but a kind of work is not: "token-budget" is no skill for a finance team.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from skilldesk.profile.team import Part, Team
from skilldesk.search.vectors import CandidateVectors
from skilldesk.shortlist.fit import OWN, Fit, Relevance, of_part
from skilldesk.stack.topics import OFFICE, SOFTWARE, Topic, TopicKind, fields_of, topics
from skilldesk.text.embedder import Vectors

# Points for each unit of cosine: with a need that names have matched, with the team's work, and for being nearer to
# the team's fields than to any other.
_ON_TOPIC, _ON_WORK, _IN_FIELD = 70, 130, 150
# The cosines at which the first two give nothing; and the most that the third can be, either way.
_USUAL, _CLOSE, _MOST_LEAD, _MOST_LAG = 0.4, 0.5, 0.08, -0.25
# How much the rest of the team's work colours each part: "onboarding" means one thing to a people team.
_CONTEXT = 0.5
# What names alone found keeps this share of its points, or of its loss.
_BY_NAMES, _NARROWER = 0.3, 0.05


def _unit(vectors: Iterable[Vectors]) -> Vectors:
    total: Vectors = np.sum(list(vectors), axis=0)
    return total / np.linalg.norm(total)


def _is_field(name: str) -> bool:
    return name in topics() and topics()[name].kind == TopicKind.FIELD


def work_of(team: Team) -> list[Part]:
    """The parts that are matched by meaning."""
    return [
        part
        for part in team.parts.values()
        if not part.is_technology and part.name not in (SOFTWARE, OFFICE)
        if part.is_said or (part.admissions and part.name in topics())
    ]


class Aims:
    def __init__(self, team: Team, meanings: CandidateVectors) -> None:
        self._team, self._embed = team, meanings.of_text
        work = {part.name: self._meaning(part.name, part.said_as) for part in work_of(team)}
        self._context = [_CONTEXT * _unit(work.values())] if work else []
        self._work = {name: _unit([vector, *self._context]) for name, vector in work.items()}
        kinds = [topic for topic in topics().values() if not topic.is_technology] if work else []
        self._kinds = np.array([self._embed(_described(topic)) for topic in kinds])
        fields = {field for name in work for field in fields_of(name)} - {SOFTWARE, OFFICE}
        self._is_own = np.array([topic.name in team.parts or bool(fields & fields_of(topic.name)) for topic in kinds])

    def _meaning(self, name: str, said_as: Iterable[str] = ()) -> Vectors:
        topic, texts = topics().get(name), list(said_as)
        if topic and topic.is_technology and topic.kind != TopicKind.PRODUCT:
            texts.append(f"{name} development and best practices")
        elif topic:
            texts.append(topic.about)
        return _unit(map(self._embed, texts or [name]))

    def refit(self, fit: Fit, vector: Vectors) -> Fit:
        if fit.relevance == Relevance.FOREIGN:
            return fit
        is_for_work = fit.relevance == Relevance.OWN and (fit.need in self._work or _is_field(fit.need))
        if is_for_work and self._work:
            return self._by_meaning(fit, vector, fit.points)
        is_technology = fit.need in topics() and topics()[fit.need].is_technology
        if fit.relevance != Relevance.UNRELATED and fit.need in topics():
            # Of two skills that name PostgreSQL, the one that is about PostgreSQL itself comes first.
            closeness = float(vector @ _unit([self._meaning(fit.need), *self._context]))
            fit = replace(fit, points=fit.points + _ON_TOPIC * (closeness - _USUAL))
        by_names = fit.points if fit.relevance == Relevance.OWN and not is_technology else min(fit.points, 0)
        by_meaning = self._by_meaning(fit, vector, by_names) if self._work else fit
        return by_meaning if by_meaning.points > max(fit.points, OWN / 2) else fit

    def _by_meaning(self, fit: Fit, vector: Vectors, by_names: float) -> Fit:
        cosines = {name: float(vector @ own) for name, own in self._work.items()}
        # The narrower need is the better reason, and spreads the list further.
        name = max(cosines, key=lambda name: cosines[name] + _NARROWER * ((name == fit.need) - 2 * _is_field(name)))
        nearest, kinds = of_part(self._team.parts[name]), self._kinds @ vector
        # The team's own phrases count among its fields, since the list may have no name for its work.
        phrases = (cosine - _MOST_LEAD for name, cosine in cosines.items() if name not in topics())
        own = max([*kinds[self._is_own], *(() if self._is_own.any() else phrases)], default=0)
        lead = min(max(own - max(kinds[~self._is_own], default=0), _MOST_LAG), _MOST_LEAD)
        points = (1 - _BY_NAMES) * nearest.points + _BY_NAMES * by_names + _IN_FIELD * lead
        points += _ON_WORK * (min(max(cosines.values()), 0.6) - _CLOSE)
        return replace(nearest, points=points) if points > OWN / 4 else Fit(points, Relevance.UNRELATED, fit.need)


def _described(topic: Topic) -> str:
    return f"{topic.about}: {', '.join(word.lstrip('~') for word in topic.words[:6])}"

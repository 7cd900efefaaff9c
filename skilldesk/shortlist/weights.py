"""The ranking's features, and the one table of what each is worth. `training.shortlist` writes it."""

import json
from enum import StrEnum, auto
from functools import cache
from pathlib import Path

TABLE = Path(__file__).with_name("data") / "weights.json"


class Feature(StrEnum):
    """Each is a number from -1 to 1, and its comment says of which skills it is high."""

    # These are fitted.
    STACK = auto()  # It is for a technology that the group uses.
    RARE = auto()  # Few public projects use that technology.
    NAMED = auto()  # That technology is in its name.
    MAKER = auto()  # It comes from the technology's maker, or a vendor that backs it.
    WORK = auto()  # It is for work that the group said it does.
    GENERAL = auto()  # It is for a practice such as debugging, or for work that the stack implies.
    MEANING = auto()  # It is typical of its technology or practice.
    FIELD = auto()  # It is close to the group's own words for its work, and to no other field.
    NARROW = auto()  # Its name has many other words.
    DOUBT = auto()  # It is also about something that the group lacks.
    ADOPTION = auto()  # Like projects install it. It takes two unrelated owners, and nothing is gained beyond a fifth.
    BULK = auto()  # Its source has over 200 skills.
    # No public data holds these, so their weights are chosen.
    FORM = auto()  # No model has read it, and its local score is high.
    VERDICT = auto()  # A model's score is high, as far as the group needs what it covers.
    SET_UP = auto()  # Its verdict says that it is for one-off set-up.
    ASKED = auto()  # It may meet a want, or would have served requests that got nothing.
    CAUTION = auto()  # It has an alarm, or did harm in a trial.
    DECISIONS = auto()  # Neither its subject nor its source has been rejected.
    UNSUITED = auto()  # It is for another version, stack or language, needs a paid service, or was ruled out.
    # What the list, or the register, has already.
    SAME_NEED = auto()
    SAME_PUBLISHER = auto()
    SAME_JOB = auto()


Weights = dict[Feature, float]


@cache
def packaged_weights() -> Weights:
    return {Feature(name): weight for name, weight in json.loads(TABLE.read_text("utf-8")).items()}

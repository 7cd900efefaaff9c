"""Telling the separate asks in one request apart."""

import re

from skilldesk.text.sentences import sentences

_MOST_ASKS = 4
_NEXT_ASK = re.compile(
    r"(?:[.;?!] ?|,? and |, )(?:then|also|additionally|after that|afterwards|plus)\b,? "
    r"|; |,? and (?=\w+ (?:me|us|it|a|an|the|my|our|some|this|that|these|you)\b)"
    r"|,? as well as |,? y (?:luego|después) |(?:^| )[1-4][.)] ",
    re.IGNORECASE,
)
# In a longer request, the other sentences are nearly always background.
_MOST_WORDS_IN_BARE_ASKS = 20


def asks_in(text: str) -> list[str]:
    """Returns the whole text alone if it has one ask, or too many."""
    parts = _NEXT_ASK.split(text)
    if len(parts) == 1 and text.count(" ") < _MOST_WORDS_IN_BARE_ASKS:
        parts = sentences(text)
        # A sentence with no capital runs on from the one before, as in a pasted error.
        if not all(part[0].isupper() for part in parts[1:]):
            return [text]
    parts = [part for part in parts if len(part.split()) > 1]
    return parts if 1 < len(parts) <= _MOST_ASKS else [text]

"""Telling the separate asks in one request apart."""

import re

_MOST_ASKS = 4
_NEXT_ASK = re.compile(
    r"(?:[.;?!] ?|,? and |, )(?:then|also|additionally|after that|afterwards|plus)\b,? "
    r"|; |,? and (?=\w+ (?:me|us|it|a|an|the|my|our|some|this|that|these|you)\b)"
    r"|,? as well as |,? y (?:luego|después) |(?:^| )[1-4][.)] ",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=\w\w[.?!]) (?=[A-Z])")
# In a longer request, the other sentences are nearly always background.
_MOST_WORDS_IN_BARE_ASKS = 20


def asks_in(text: str) -> list[str]:
    parts = _NEXT_ASK.split(text)
    if len(parts) == 1 and text.count(" ") < _MOST_WORDS_IN_BARE_ASKS:
        parts = _SENTENCE_END.split(text)
    parts = [part for part in parts if len(part.split()) > 1]
    return parts if 1 < len(parts) <= _MOST_ASKS else [text]

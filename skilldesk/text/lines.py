"""Which line of a text an offset is on."""


class LineCounter:
    """Gives line numbers from 1, in time proportional to the distance from the offset that was asked for last."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0
        self._line = 1

    def at(self, offset: int) -> int:
        self._line += self._text.count("\n", self._offset, offset) - self._text.count("\n", offset, self._offset)
        self._offset = offset
        return self._line

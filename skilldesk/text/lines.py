"""Line ends, and which line of a text an offset is on."""


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def without_returns(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")


def ended_like(model: bytes, lines: bytes) -> bytes:
    """Turns line feeds into the ends that most of the model's lines have. The same text comes back as the model."""
    if lines == without_returns(model):
        return model
    return lines.replace(b"\n", b"\r\n") if 2 * model.count(b"\r\n") > model.count(b"\n") else lines


class LineCounter:
    """Gives line numbers from 1, in time proportional to the distance from the offset that was asked for last."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0
        self._line = 1

    def at(self, offset: int) -> int:
        if offset >= self._offset:
            self._line += self._text.count("\n", self._offset, offset)
        else:
            self._line -= self._text.count("\n", offset, self._offset)
        self._offset = offset
        return self._line


def line_before(text: str, offset: int, most: int) -> str:
    """Returns up to `most` characters of the offset's line, from before the offset."""
    return text[max(0, offset - most) : offset].rpartition("\n")[2]


def line_after(text: str, offset: int, most: int) -> str:
    """Returns up to `most` characters of the offset's line, from the offset on."""
    return text[offset : offset + most].partition("\n")[0]

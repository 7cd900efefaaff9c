from collections.abc import Callable

Progress = Callable[[str], None]


def quietly(_: str) -> None:
    pass

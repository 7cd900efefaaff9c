"""The terminal typeahead. It draws on stderr, so that stdout can be piped to an agent."""

import asyncio
import sys
import threading
from contextlib import suppress

from prompt_toolkit import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.output import create_output

from skilldesk.errors import SkilldeskError
from skilldesk.laptop import typeahead
from skilldesk.laptop.note import note_for
from skilldesk.router import picks
from skilldesk.router.entry import Outcome, Result
from skilldesk.router.live import LiveRouter
from skilldesk.settings.routing import TypeaheadSettings
from skilldesk.skills.text import one_line

_SOFT = "fg:ansibrightblack"


class _Prompt:
    def __init__(self, router: LiveRouter, options: TypeaheadSettings) -> None:
        self.router, self.options = router, options
        self.buffer = Buffer(multiline=False, on_text_changed=lambda _: self._typed())
        self.band, self.state, self.details = typeahead.Band(reason="empty"), "empty", False
        # Only ever the decision for exactly the text in the buffer.
        self.result: Result | None = None
        self._deciding: asyncio.Task[None] | None = None
        keys = KeyBindings()
        keys.add("enter")(lambda event: event.app.exit(self.buffer.text))
        keys.add("c-c")(lambda event: event.app.exit(exception=KeyboardInterrupt()))
        keys.add("tab")(self._toggle_details)
        line = BufferControl(self.buffer, input_processors=[BeforeInput("› ", "bold")])
        windows = [
            Window(part, wrap_lines=True, dont_extend_height=True) for part in (line, FormattedTextControl(self._band))
        ]
        self.app: Application[str] = Application(
            Layout(HSplit(windows)), key_bindings=keys, output=create_output(sys.stderr), erase_when_done=True
        )

    def _toggle_details(self, _: KeyPressEvent) -> None:
        self.details = not self.details
        self._match()

    def _match(self) -> None:
        try:
            rows = typeahead.DETAIL_ROWS * self.details
            self.band = typeahead.suggest(self.router.current(), self.buffer.text, self.options, rows)
        except SkilldeskError:
            self.band = typeahead.Band(reason="unavailable")

    def _typed(self) -> None:
        if self._deciding:
            self._deciding.cancel()
        self._match()
        self.result, self.state = None, self.band.reason or "keywords"
        if self.band.is_routable:
            self._deciding = self.app.create_background_task(self._decide(self.buffer.text))

    async def _decide(self, draft: str) -> None:
        await asyncio.sleep(self.options.pause_ms / 1000)
        self.state = "asking"
        self.app.invalidate()
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[Result | None] = loop.create_future()

        def route() -> None:
            result = None
            with suppress(SkilldeskError):
                result = self.router.route(draft, log=False)
            with suppress(RuntimeError):  # The prompt has ended.
                loop.call_soon_threadsafe(lambda: None if answer.cancelled() else answer.set_result(result))

        # A daemon thread, so that Enter never waits for a slow decider.
        threading.Thread(target=route, daemon=True).start()
        self.result, self.state = await answer, "unavailable"
        self.app.invalidate()

    def _band(self) -> StyleAndTextTuples:
        labels, picked = typeahead.LABELS[self.options.language], self.result.picks if self.result else []
        mark = "?" if self.result and self.result.outcome == Outcome.ASK else "▶"
        rows = typeahead.with_picks(self.router.current(), self.band, self.result) if picked else self.band.rows
        width = max((len(labels[row.kind]) for row in rows), default=0)
        parts: StyleAndTextTuples = []
        for row in rows:
            parts += [
                ("fg:ansigreen bold", f"{mark if row.name in picked else ' '} "),
                (_SOFT, f"{labels[row.kind]:{width}} "),
                ("fg:ansicyan", f"{row.meter} "),
                ("fg:ansigreen bold" if row.name in picked else "", one_line(row.name)),
                (_SOFT, f"  {', '.join(row.matched)}\n"),
            ]
            if self.details:
                parts.append((_SOFT, f"    {one_line(row.description, 150)}\n"))
        return [
            *parts,
            ("italic", f"  {typeahead.footer(self.state, self.result, self.options.language)}"),
            (_SOFT, f"  {labels['keys']}"),
        ]


def ask(router: LiveRouter, options: TypeaheadSettings) -> str:
    if not sys.stdin.isatty():
        raise SkilldeskError("The typeahead needs a terminal. In a script, use `skilldesk route`.")
    prompt = _Prompt(router, options)
    text = prompt.app.run()
    if not prompt.result:
        return text
    picks.record(router.home, router.options, text, prompt.result)
    return f"{text}\n\n{note_for(router, text, prompt.result)}".strip()

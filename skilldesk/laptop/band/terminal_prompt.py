"""The terminal typeahead. It draws on stderr, so that stdout can be piped to an agent."""

import asyncio
import sys
import threading
from contextlib import suppress
from dataclasses import replace

from prompt_toolkit import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.output import create_output

from skilldesk.errors import SkilldeskError
from skilldesk.laptop.band import typeahead
from skilldesk.laptop.band.view import Bands, BandView
from skilldesk.laptop.hook.note import log_picks, note_here
from skilldesk.laptop.hook.request import Picked, Workplace

_SOFT = "fg:ansibrightblack"


class _Prompt:
    def __init__(self, bands: Bands, place: Workplace) -> None:
        self.bands, self.place, self.labels = bands, place, typeahead.LABELS[bands.options.language]
        self.buffer = Buffer(multiline=False, on_text_changed=lambda _: self._typed())
        self.view, self.details = bands.view(place, "", False), False
        # Only ever the decision for exactly the text in the buffer.
        self.picked: Picked | None = None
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
            result = self.picked.result if self.picked else None
            self.view = self.bands.view(self.place, self.buffer.text, self.details, result)
        except SkilldeskError:
            self.view = BandView([], self.labels["unavailable"], "", routable=False)

    def _typed(self) -> None:
        if self._deciding:
            self._deciding.cancel()
        self.picked = None
        self._match()
        if self.view.routable:
            self._deciding = self.app.create_background_task(self._decide(self.buffer.text))

    async def _decide(self, draft: str) -> None:
        await asyncio.sleep(self.bands.options.pause_ms / 1000)
        self.view = replace(self.view, footer=self.labels["asking"])
        self.app.invalidate()
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[Picked | None] = loop.create_future()

        def route() -> None:
            picked = None
            with suppress(SkilldeskError):
                picked = self.bands.decide(self.place, draft)
            with suppress(RuntimeError):  # The prompt has ended.
                loop.call_soon_threadsafe(lambda: None if answer.cancelled() else answer.set_result(picked))

        # A daemon thread, so that Enter never waits for a slow decider.
        threading.Thread(target=route, daemon=True).start()
        self.picked = await answer
        self._match()
        if not self.picked:
            self.view = replace(self.view, footer=self.labels["unavailable"])
        self.app.invalidate()

    def _band(self) -> StyleAndTextTuples:
        width = max((len(row.kind) for row in self.view.rows), default=0)
        parts: StyleAndTextTuples = []
        for row in self.view.rows:
            parts += [
                ("fg:ansigreen bold", f"{row.mark} "),
                (_SOFT, f"{row.kind:{width}} "),
                ("fg:ansicyan", f"{row.meter} "),
                ("fg:ansigreen bold" if row.mark.strip() else "", row.name),
                (_SOFT, f"  {row.matched}\n"),
            ]
            if row.description:
                parts.append((_SOFT, f"    {row.description}\n"))
        return [*parts, ("italic", f"  {self.view.footer}"), (_SOFT, f"  {self.view.tally} · {self.labels['keys']}")]


def ask(bands: Bands, place: Workplace) -> str:
    if not sys.stdin.isatty():
        raise SkilldeskError("The typeahead needs a terminal. In a script, use `skilldesk route`.")
    prompt = _Prompt(bands, place)
    text = prompt.app.run()
    if not prompt.picked:
        return text
    picked = bands.offer(place, fresh=True).located(prompt.picked.result)
    log_picks(bands.home, bands.offers.options, text, picked)
    return f"{text}\n\n{note_here(text, picked, place)}".strip()

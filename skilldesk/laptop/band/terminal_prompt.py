"""The terminal typeahead. It draws on stderr, so that stdout can be piped to an agent."""

import asyncio
import sys
import threading
from concurrent.futures import Future
from dataclasses import replace

from prompt_toolkit import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.output import create_output

from skilldesk.errors import SkilldeskError
from skilldesk.laptop.band.view import Band, BandView
from skilldesk.laptop.hook.caller import Caller
from skilldesk.laptop.hook.laptop_status import read_status
from skilldesk.laptop.hook.note import note_for_agent
from skilldesk.router import picks
from skilldesk.router.entry import Result

_SOFT = "fg:ansibrightblack"


class _Prompt:
    def __init__(self, band: Band, caller: Caller) -> None:
        self.band = band
        self.caller = caller
        self.buffer = Buffer(multiline=False, on_text_changed=self._typed)
        self.details = False
        self.view = band.view(caller, "", self.details)
        # Only ever the decision for exactly the text in the buffer.
        self.result: Result | None = None
        self._deciding: asyncio.Task[None] | None = None
        keys = KeyBindings()
        keys.add("enter")(lambda event: event.app.exit(self.buffer.text))
        keys.add("c-c")(lambda event: event.app.exit(exception=KeyboardInterrupt()))
        keys.add("tab")(self._toggle_details)
        line = BufferControl(self.buffer, input_processors=[BeforeInput("› ", "bold")])
        windows = [
            Window(part, wrap_lines=True, dont_extend_height=True)
            for part in (line, FormattedTextControl(self._band_text))
        ]
        self.app: Application[str] = Application(
            Layout(HSplit(windows)), key_bindings=keys, output=create_output(sys.stderr), erase_when_done=True
        )

    def _toggle_details(self, _: KeyPressEvent) -> None:
        self.details = not self.details
        self._match()

    def _match(self) -> None:
        try:
            self.view = self.band.view(self.caller, self.buffer.text, self.details, self.result)
        except SkilldeskError:
            self.view = BandView([], self.band.labels["unavailable"], "", routable=False)

    def _typed(self, _: Buffer) -> None:
        if self._deciding:
            self._deciding.cancel()
        self.result = None
        self._match()
        if self.view.routable:
            self._deciding = self.app.create_background_task(self._decide(self.buffer.text))

    async def _decide(self, draft: str) -> None:
        await asyncio.sleep(self.band.options.pause_ms / 1000)
        self.view = replace(self.view, footer=self.band.labels["asking"])
        self.app.invalidate()
        decision: Future[Result | None] = Future()
        # Marked as running, it cannot be cancelled, so a late result is simply not read.
        decision.set_running_or_notify_cancel()

        def route() -> None:
            try:
                decision.set_result(self.band.decide(self.caller, draft).result)
            except SkilldeskError:
                decision.set_result(None)

        # A daemon thread, so that Enter never waits for a slow decider.
        threading.Thread(target=route, daemon=True).start()
        self.result = await asyncio.wrap_future(decision)
        self._match()
        if not self.result:
            self.view = replace(self.view, footer=self.band.labels["unavailable"])
        self.app.invalidate()

    def _band_text(self) -> StyleAndTextTuples:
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
        return [
            *parts,
            ("italic", f"  {self.view.footer}"),
            (_SOFT, f"  {self.view.tally} · {self.band.labels['keys']}"),
        ]


def ask(band: Band, caller: Caller) -> str:
    """Returns the typed prompt, followed by the note of the decision that was shown for it."""
    if not sys.stdin.isatty():
        raise SkilldeskError("The typeahead needs a terminal. In a script, use `skilldesk route`.")
    prompt = _Prompt(band, caller)
    text = prompt.app.run()
    if not prompt.result or not read_status(band.home).gives_notes:
        return text
    answer = band.responder(caller, fresh=True).confirm(prompt.result)
    picks.record(band.home, band.responders.options, text, answer)
    return f"{text}\n\n{note_for_agent(text, answer, caller)}".strip()

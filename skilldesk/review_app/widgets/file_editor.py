"""Changing, adding and removing a skill's text files. The changes stay in the person's draft until they decide."""

from dataclasses import replace

import streamlit as st

from skilldesk.errors import SkilldeskError
from skilldesk.queue.patches.merging import Files
from skilldesk.registry.checkouts import files_to_edit
from skilldesk.registry.file_edits import as_meant
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.controls import fields_side_by_side
from skilldesk.review_app.widgets.drafts import draft, keep_draft
from skilldesk.review_app.widgets.drawing import draw, plain
from skilldesk.skills.entry import Kind, main_file
from skilldesk.skills.files import File, path_problem
from skilldesk.store.queries import find_one
from skilldesk.store.tables import Candidate, Entry
from skilldesk.text.lines import without_returns

# In bytes. A browser's text box is slow beyond this.
_LARGEST_IN_A_BOX = 300_000


def draw_file_editor(viewer: Viewer, draft_key: str, form: str, candidate: Candidate) -> None:
    """`form` is part of the widgets' keys. No file is open at first, since the box shows secrets unmasked."""
    with viewer.db.read() as session:
        start = files_to_edit(session, candidate).marked
        entry = find_one(session, Entry, skill_id=candidate.skill_id)
    files = {**start, **draft(viewer, draft_key).files}
    main = main_file(candidate.kind)
    paths = sorted((path for path, file in files.items() if file), key=lambda path: (path != main, path))
    editor = _Editor(viewer, draft_key, form, start, entry.digest if entry else "")
    with fields_side_by_side():
        path = st.selectbox(
            "Change a file", paths, index=None, format_func=plain, key=f"file-{form}", placeholder="Choose a file"
        )
        if path and path != main:
            st.button("Remove this file", on_click=editor.put, args=(path, None), key=f"remove-{form}")
        if candidate.kind == Kind.SKILL:
            st.text_input("Or add one", key=f"new-{form}", placeholder="references/ours.md", on_change=editor.add)
    if path and (file := files[path]):
        editor.draw_box(file)


class _Editor:
    def __init__(self, viewer: Viewer, draft_key: str, form: str, start: Files, served: str) -> None:
        self._viewer = viewer
        self._draft_key = draft_key
        self._form = form
        self._start = start
        self._served = served

    def put(self, path: str, file: File | None) -> None:
        edits = draft(self._viewer, self._draft_key)
        files = {**edits.files, path: file}
        if file == self._start.get(path):
            del files[path]
        made_on = edits.made_on if edits.files else self._served
        keep_draft(self._viewer, self._draft_key, replace(edits, files=files, made_on=made_on if files else None))

    def add(self) -> None:
        """The name of a file that the draft has removed brings it back."""
        path = st.session_state[f"new-{self._form}"].strip()
        if path:
            self._viewer.change(lambda: self._add(path), "")

    def _add(self, path: str) -> None:
        if problem := path_problem({*self._start, path}):
            raise SkilldeskError(f"That cannot be added: {problem}.")
        if not draft(self._viewer, self._draft_key).files.get(path):
            self.put(path, self._start.get(path, File(path, b"")))
        st.session_state[f"new-{self._form}"] = ""
        st.session_state[f"file-{self._form}"] = path

    def draw_box(self, file: File) -> None:
        text = _as_text(file)
        if text is None:
            draw("soft", "It is not plain text, or too long for this box. Change it with “skilldesk checkout”.")
            return
        key = f"text-{self._form}-{file.path}"

        def keep() -> None:
            typed = replace(file, data=st.session_state[key].encode("utf-8", "replace"))
            before = self._start.get(file.path)
            self.put(file.path, before if before and _as_text(before) == typed.text else as_meant(typed, before))

        with st.container(key="file-box"):
            st.text_area("The file's text", text, height=420, key=key, on_change=keep, label_visibility="collapsed")


def _as_text(file: File) -> str | None:
    """Returns None for what a browser's box would not give back as it is."""
    data = without_returns(file.data)
    if len(data) > _LARGEST_IN_A_BOX or b"\0" in data or b"\r" in data:
        return None
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None

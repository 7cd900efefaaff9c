"""Where other machines can fetch this desk's whole register."""

import re

from skilldesk.export import tracking
from skilldesk.git.working_copy import origin_url
from skilldesk.laptop.state.pins import is_relative_path
from skilldesk.laptop.sync.download import is_web
from skilldesk.store.desk import Desk


def export_address(desk: Desk) -> str:
    """Return an https:// address, or else an export's git URL or its folder. It is '' if there is none."""
    for url in (desk.settings.server.url, desk.settings.export.url):
        if url.startswith("https://"):
            return url
    folders = [folder for folder, selection in tracking.exports_here(desk).items() if not str(selection)]
    for folder in folders:
        url = origin_url(folder)
        if not url:
            continue
        if is_relative_path(url):
            return str((folder / url).resolve())
        # A password in it would be given to everyone.
        url = re.sub(r"^(https?://)[^/]*@", r"\1", url)
        # Without this start, it would be taken for a site.
        return f"git+{url}" if is_web(url) else url
    return str(folders[0]) if folders else ""

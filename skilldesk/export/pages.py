"""The export's HTML and XML. Templates escape everything, and control characters are spelt out."""

from collections.abc import Iterator
from email.utils import format_datetime
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from skilldesk.export.contents import Contents
from skilldesk.skills.files import File
from skilldesk.skills.text import Json, visible

PAGES = ("index.html", "changelog.html")


def _spelt_out(value: Json) -> Json:
    return visible(value) if type(value) is str else value


def pages(contents: Contents, url: str) -> Iterator[File]:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_spelt_out,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"rfc822": format_datetime, "urlpath": quote, "visible": visible}
    for path in (*PAGES, "feed.xml", "routers/available_skills.xml"):
        template = templates.get_template(path.rpartition("/")[2])
        text = template.render(register=contents.register, events=contents.events, base=url and f"{url}/")
        yield File(path, text.encode())

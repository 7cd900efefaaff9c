import re

from skilldesk.settings.load import load_settings
from tests.support import ROOT


def test_the_manual_names_every_setting_and_no_other():
    sections = load_settings().model_dump(exclude={"home", "database_url", "lock_seconds"})
    settings = {f"{section}.{name}" for section, values in sections.items() for name in values}
    named = re.findall(rf"`((?:{'|'.join(sections)})\.\w+)`", (ROOT / "docs/settings.md").read_text())
    assert set(named) == settings


def test_links_lead_to_files():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

"""Which licence a skill is under, wherever its publisher says so."""

import pytest

from skilldesk.skills.limits import Limits
from skilldesk.skills.roster import read_folders
from tests.support import MIT, GitRepository, skill, write

BUSL = """Business Source License 1.1
Change License: Apache License, Version 2.0
The Licensor hereby grants you the right to copy, modify, and make non-production use of the Licensed Work."""
SCOPE = "This covers skills/ only. The engine is under the Business Source License 1.1 (BUSL)."
SKILL = {"plugins/office/skills/slides/SKILL.md": skill("slides")}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"plugins/office/.codex-plugin/plugin.json": '{"license": "MIT"}'}, "MIT"),
        ({"plugins/office/.claude-plugin/plugin.json": '{"license": "ISC"}', "README.md": "# License\nMIT"}, "ISC"),
        ({"plugins/other/.codex-plugin/plugin.json": '{"license": "MIT"}'}, ""),
        ({"plugins/office/plugin.json": '{"license": {"type": 1}}'}, ""),
        ({"README.md": "# Skills\r\n\r\n## License\r\n\r\nMIT\r\n"}, "MIT"),
        ({"readme.md": "## 📄 Licence\n\nUnder the [Apache License, Version 2.0](x)."}, "Apache-2.0"),
        ({"README.md": "Made at MIT.\n\n## License\n\nAsk us.\n\n## Thanks\n\nMIT"}, ""),
        ({"README.md": "## License\nMIT", "LICENSE": BUSL}, "BUSL-1.1"),
        ({"LICENSE": f"{SCOPE}\n\n{MIT}"}, "MIT"),
        ({"LICENSE": f"{MIT}\n\n{SCOPE}"}, "MIT"),
        ({"LICENSE": f"PolyForm Noncommercial License 1.0.0\n\nThird parties:\n{MIT}"}, "PolyForm"),
        ({"LICENSE": f"Business Source License 1.1\n\nThird parties:\n{MIT}"}, "BUSL-1.1"),
        ({"README.md": "## License\n\nMIT with Commons Clause"}, "Commons Clause"),
        ({"README.md": "## License\n\nAll rights reserved. This is not MIT licensed."}, "All rights reserved"),
        ({"LICENSE": f"{MIT}\n\n“Commons Clause” License Condition v1.0"}, "Commons Clause"),
    ],
)
def test_the_nearest_statement_of_a_licence_counts(tmp_path, files, expected):
    (item,) = read_folders("", [write(tmp_path / "skills", SKILL | files)], Limits()).items
    assert item.snapshot.licence == expected


def test_a_crawl_through_git_fetches_the_readme(cli, tmp_path):
    GitRepository(tmp_path / "skills").commit(SKILL | {"README.md": "# Skills\n\n## License\n\nMIT\n"})
    cli("crawl", (tmp_path / "skills").as_uri())
    assert [row["licence"] for row in cli.candidates()] == ["MIT"]

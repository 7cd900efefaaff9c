import json

import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.export.contents import Selection
from skilldesk.export.folder import export
from skilldesk.laptop.state.verify import Difference, verify
from tests.support import Link, files_in, write


@pytest.fixture
def out(admitted, desk, tmp_path):
    export(desk, tmp_path / "out", Selection())
    return tmp_path / "out"


@pytest.mark.parametrize("name", ["out", "never an export"])
def test_a_folder_that_holds_something_else_is_refused(out, desk, name):
    folder = write(out.with_name(name), {"skills/mine/notes.txt": "mine"})
    before = files_in(folder)
    with pytest.raises(SkilldeskError, match=r"notes\.txt"):
        export(desk, folder, Selection())
    assert files_in(folder) == before


def test_a_record_cannot_lead_outside_the_folder(out, desk, tmp_path):
    write(tmp_path, {"kept/file": "Mine", "out/link": Link("../kept")})
    record = json.loads((out / ".skilldesk-export.json").read_bytes())
    record["files"] |= dict.fromkeys(["../kept/file", "link/file", "skills/gone/../../../kept/file"], ["", ""])
    write(out, {".skilldesk-export.json": json.dumps(record)})
    with pytest.raises(SkilldeskError, match="nobody approved"):
        export(desk, out, Selection())
    assert (tmp_path / "kept/file").exists()


def test_verify_covers_the_copies_that_clients_install_from(out):
    paths = [".well-known/agent-skills/slides.zip", "plugins/team-skills/skills/slides/SKILL.md"]
    assert verify(out) == []
    write(out, dict.fromkeys(paths, "Edited"))
    assert verify(out) == [Difference(path, "changed") for path in paths]

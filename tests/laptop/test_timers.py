"""The hourly sync's timers, with stand-ins for the schedulers."""

import plistlib
import shlex
from xml.etree import ElementTree

import pytest

from skilldesk.home import Home
from skilldesk.laptop.hook.launching import PROGRAM
from skilldesk.laptop.setup import timers
from skilldesk.laptop.state.connection import TIMER_NAME, Connection
from tests.support import write

# Each of these is a line that python-crontab rewrites or drops.
OTHER_JOBS = "# mine\n\nMAILTO = me\n0 0 * * *   backup  #nightly\n1 1 * * * mail me%hello\nLAST=\n"


@pytest.mark.parametrize(
    ("platform", "program"), [("linux", "crontab"), ("darwin", "launchctl"), ("win32", "schtasks")]
)
def test_each_scheduler_is_given_the_command_beside_its_other_jobs(tmp_path, platform, program):
    write(tmp_path, {"no-systemd": "", "crontab.on": OTHER_JOBS})
    home = Home(tmp_path / "100% Zoë's")
    state = tmp_path / f"{program}.on"
    connection = Connection(source="team", scheduler=timers.available_scheduler(platform), program=PROGRAM)
    timer = timers.timer_for(connection, home)
    command = timers.resync_command(connection, home)
    write(tmp_path, timer.files)
    for was_on in (False, True):
        assert timer.is_on() == was_on
        timer.switch_on()
    if platform == "linux":
        line = state.read_text().removeprefix(OTHER_JOBS)
        assert "100\\%" in line and shlex.split(line.replace("\\%", "%"), comments=True)[5:-2] == command
    elif platform == "darwin":
        assert plistlib.loads(state.read_bytes())["ProgramArguments"] == command
    else:
        task = ElementTree.fromstring(state.read_bytes())
        assert task.findtext(".//{*}Arguments").endswith(f'resync --timer --home "{home.folder}"')
        assert task.findtext(".//{*}DisallowStartIfOnBatteries") == "false"
        assert task.findtext(".//{*}StopIfGoingOnBatteries") == "false"
        assert task.findtext(".//{*}StartWhenAvailable") == "true"
    another = Home(tmp_path / "100% Zoë's second")
    names = [timers.free_name(connection, whose) for whose in (home, another)]
    assert names[0] == TIMER_NAME != names[1]
    timer.switch_off()
    assert not timer.is_on() and (tmp_path / "crontab.on").read_text() == OTHER_JOBS

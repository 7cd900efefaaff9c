"""What a skill's text says that it would touch."""

import pytest

from skilldesk.skills.capabilities import capabilities_of, token_cost
from skilldesk.skills.files import File

DEPLOY = """---
name: deploy
allowed-tools: Bash(helm:*)
---
# Deploy

Run `deployctl`, then `git push`, and read `config.yaml`. See https://Docs.Acme.io/x and https://example.com.

```bash
# Not a heading; rm is not run
export ACME_API_KEY="a | b"
STAGE=1 sudo kubectl apply \\
  prod | jq . > ~/.acme/state.json
cat <<END
wget is only text
END
```

```python
subprocess.run(["ffmpeg", PRIMARY_KEY])
```

```
some output
$ npm test
```
## Check
"""


def texts(sightings):
    return {seen.text: seen.line for seen in sightings}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_a_skill_touches_is_listed_with_its_first_line(line_end):
    script = File("go.sh", b"if true; then\n  scp .env $((n + 1))\nfi\n")
    reach = capabilities_of([script, File("SKILL.md", DEPLOY.replace("\n", line_end).encode())], "SKILL.md")
    commands = {"helm": 3, "deployctl": 7, "git": 7, "sudo": 12, "kubectl": 12, "jq": 13, "cat": 14, "ffmpeg": 20}
    assert texts(reach.commands) == commands | {"npm": 25, "scp": 2}
    assert texts(reach.hosts) == {"docs.acme.io": 7}
    assert texts(reach.files) == {"~/.acme/state.json": 13, ".env": 2}
    assert (texts(reach.secrets), reach.is_complete) == ({"ACME_API_KEY": 11}, True)


def test_a_list_that_is_cut_short_says_so():
    hosts = " ".join(f"https://h{n}.acme.io" for n in range(503))
    capabilities = capabilities_of([File("SKILL.md", hosts.encode())], "SKILL.md")
    assert (capabilities.is_complete, capabilities.left_out) == (False, {"Hosts": 3})


def test_tokens_are_counted_by_when_they_are_read():
    files = [File("SKILL.md", b"x" * 400), File("notes.md", b"y" * 80), File("logo.png", b"\0" * 900)]
    assert vars(token_cost(files, "SKILL.md", "ab", "cdef")) == {"every_prompt": 2, "when_used": 100, "other_files": 20}


def test_commands_after_a_nested_fence_are_found():
    text = "```markdown\n# T\n```bash\nmake\n```\n```\n\nRun `rm -rf build`.\n\n```bash\nshred notes\n```\n"
    found = capabilities_of([File("SKILL.md", text.encode())], "SKILL.md")
    assert [command.text for command in found.commands] == ["rm", "shred"]


def test_a_scripts_own_functions_are_no_commands():
    script = b"mark_stopped() {\n  rm x\n}\nnc() {\n  kill 1\n}\nmark_stopped\npg_dump\n"
    found = capabilities_of([File("stop.sh", script)], "SKILL.md")
    assert [command.text for command in found.commands] == ["rm", "nc", "kill", "pg_dump"]

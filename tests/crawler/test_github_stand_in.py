"""The stand-in's replies against GitHub's published OpenAPI description."""

import json
import sys

import httpx
import pytest
from openapi_schema_validator import OAS30Validator

from tests.conftest import tool
from tests.fakes.github import TOKEN
from tests.programs import running
from tests.support import ROOT, Link, Script, eventually, free_port, skills, write

REPOSITORY, TREE = "/repos/{owner}/{repo}", "/repos/{owner}/{repo}/git/trees/{tree_sha}"


@pytest.fixture(scope="module")
def description():
    return json.loads(tool("node_modules/@octokit/openapi/generated/api.github.com.json").read_bytes())


@pytest.mark.parametrize(
    ("route", "path", "status"),
    [
        (REPOSITORY, "/repos/o/r", 200),
        (REPOSITORY, "/repos/o/old", 301),
        (REPOSITORY, "/repos/o/blocked", 403),
        (REPOSITORY, "/repos/o/missing", 404),
        (TREE, "/repos/o/r/git/trees/main?recursive=1", 200),
        (TREE, "/repos/o/empty/git/trees/main", 409),
        ("/search/repositories", "/search/repositories?q=topic:t", 200),
        ("/search/repositories", "/search/repositories?q=topic:t&per_page=100&page=11", 422),
        ("/search/code", "/search/code?q=filename:SKILL.md", 200),
    ],
)
def test_a_reply_follows_the_description(github, description, route, path, status):
    github.rename(github.add("o/old", skills("a") | {"run.sh": Script(), "l": Link("run.sh")}, topics=["t"]), "o/r")
    github.add("o/empty")
    github.add("o/blocked", block="tos")
    reply = httpx.get(github.api + path, headers={"Authorization": f"Bearer {TOKEN}"})
    assert reply.status_code == status and reply.json().get("items") != []

    response = description["paths"][route]["get"]["responses"][str(status)]
    response = description["components"]["responses"].get(response.get("$ref", "").rpartition("/")[2], response)
    schema = {"allOf": [response["content"]["application/json"]["schema"]], "components": description["components"]}
    assert [error.message for error in OAS30Validator(schema).iter_errors(reply.json())] == []
    assert not OAS30Validator(schema).is_valid({"message": 1})


@pytest.mark.slow
def test_it_can_be_started_by_hand_on_a_folder(cli, tmp_path, setting):
    write(tmp_path / "repos/o/r", skills("a"))
    port = free_port()
    with running([sys.executable, "-m", "tests.fakes.github", "repos", port], port, {"PYTHONPATH": str(ROOT)}) as fake:
        eventually(lambda: "GITHUB_TOKEN" in fake.output())
        setting(**dict(line.removeprefix("export ").split("=") for line in fake.output().splitlines()))
        assert cli.json("crawl", "o/r")["new"] == 1

import subprocess
import sys

import pytest

from skilldesk.stack.project import read_folder, read_stack
from tests.support import write

CSPROJ = """<Project Sdk="Microsoft.NET.Sdk.Web"><PropertyGroup><TargetFramework>net9.0</TargetFramework>
</PropertyGroup><ItemGroup><PackageReference Include="Microsoft.EntityFrameworkCore" Version="9.0.2"/>
<PackageReference Include="Npgsql" Version="8.0.1"/></ItemGroup></Project>"""
POM = """<project xmlns="http://maven.apache.org/POM/4.0.0"><parent><groupId>org.springframework.boot</groupId>
<artifactId>spring-boot-starter-parent</artifactId><version>3.4.1</version></parent>
<properties><java.version>21</java.version></properties></project>"""


def stack_of(files):
    return read_stack(files, lambda path: files[path] if isinstance(files[path], bytes) else files[path].encode())


def found(files):
    return {f"{use.technology} {use.version}".strip() for use in stack_of(files).uses}


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("web/package.json", '{"dependencies": {"react": "^19.0.0"}}', {"JavaScript", "React 19"}),
        (
            "pyproject.toml",
            '[project]\nrequires-python=">=3.12"\ndependencies=["Django>=5.1"]',
            {"Python 3.12", "Django 5.1"},
        ),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\npython="^3.11"\nflask={version="^3"}',
            {"Python 3.11", "Flask 3"},
        ),
        ("requirements/base.txt", "# flask\n-r x.txt\ncelery[redis]==5.4 ; os_name=='nt'", {"Celery 5"}),
        ("environment.yml", "channels:\n- x\ndependencies:\n  - python=3.11\n  - pandas", {"Python 3.11", "pandas"}),
        ("Pipfile", '[packages]\nflask = "==3.0"\n[requires]\npython_version = "3.9"', {"Python 3.9", "Flask 3"}),
        ("setup.py", "setup(install_requires=['django>=4.2'])", {"Python", "Django 4.2"}),
        ("package.json", '{"engines": {"node": ">=20.1"}}', {"JavaScript", "Node.js 20"}),
        ("global.json", '{"sdk": {/* pinned */ "version": "8.0.100"}}', {".NET 8"}),
        ("Api/Api.csproj", CSPROJ, {".NET 9", "ASP.NET Core", "EF Core 9", "PostgreSQL"}),
        (
            "go.mod",
            "go 1.23.1\nrequire (\n\tgithub.com/gin-gonic/gin v1.10.0\n\tk8s.io/api v0.3 // indirect\n)",
            {"Go 1.23", "Gin 1"},
        ),
        ("Cargo.toml", '[dependencies]\naxum = { version = "0.8" }', {"Rust", "Axum 0.8"}),
        ("pom.xml", POM, {"Java 21", "Spring Boot 3", "Maven"}),
        (
            "build.gradle.kts",
            'plugins { kotlin("jvm") version "2.1.0" }\nimplementation("io.ktor:core:3.0.1")',
            {"Kotlin 2", "Ktor 3", "Gradle"},
        ),
        (
            "Gemfile",
            "ruby '3.3.0'\ngem 'rails', '~> 8.0'\n# gem 'sidekiq'\ngem \"pg\"",
            {"Ruby 3.3", "Rails 8", "PostgreSQL"},
        ),
        ("composer.json", '{"require": {"php": "^8.3", "laravel/framework": "^11.0"}}', {"PHP 8.3", "Laravel 11"}),
        ("main.tf", 'resource "google_container_cluster" "a" {}', {"Terraform", "Google Cloud", "GKE"}),
        ("Dockerfile", "FROM --platform=x host.example:5000/node:22-slim AS a", {"Docker", "Node.js 22"}),
        (
            "k8s/db.yaml",
            "apiVersion: apps/v1\nkind: StatefulSet\n  - image: 'postgres:16.2'",
            {"Kubernetes", "PostgreSQL 16"},
        ),
        (".github/workflows/a.yml", "steps:\n  - uses: azure/login@v2", {"GitHub", "GitHub Actions", "Azure"}),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_manifest_gives_its_technologies_with_versions(path, text, expected, encoding):
    assert found({path: text.replace("\n", "\n" if encoding == "utf-8" else "\r\n").encode(encoding)}) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [("package.json", "{"), ("package.json", "[]"), ("a.csproj", "<a"), ("Cargo.toml", "="), ("a.tf", " " * 2**21)],
    ids=range(5),
)
def test_an_unreadable_manifest_is_skipped_by_name(path, text):
    stack = stack_of({path: text, "requirements.txt": "django\nleftpad"})
    assert [line.partition(":")[0] for line in stack.unreadable] == [path]
    assert "Django" in {use.technology for use in stack.uses}
    assert stack.packages == ["leftpad"]


def test_only_the_projects_own_code_counts(tmp_path):
    installed = {"node_modules/a/Gemfile": "", ".venv/go.mod": ""}
    write(tmp_path, installed | {"stray-script.py": ""} | {f"src/{n}.rs": "" for n in range(9)})
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [use.technology for use in read_folder(tmp_path).uses] == ["Rust"]


def test_the_shallowest_files_are_read_first(tmp_path):
    folder = write(tmp_path / "project", {"go.mod": "go 1.23", "deep/Cargo.toml": ""})
    assert [use.technology for use in read_folder(folder, most_files=2).uses] == ["Go"]


def test_a_runtimes_own_version_outranks_an_images():
    assert found({"Dockerfile": "FROM node:18", "web/.nvmrc": "v22.1.0"}) == {"Docker", "Node.js 22"}


@pytest.mark.slow
def test_reading_a_stack_loads_no_library():
    code = "import sys, skilldesk.stack.project, skilldesk.stack.mentions; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "tantivy", "yaml", "pydantic", "sqlalchemy"} & set(loaded)

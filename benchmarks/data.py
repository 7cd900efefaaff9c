"""Get the benchmarks' public data: python -m benchmarks.data [--from FOLDER]

It is other people's text, so it is kept outside the checkout, where no coding agent loads it.
"""

import argparse
import json
import os
import shutil
import stat
import subprocess
import tarfile
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

DATA = Path(os.environ.get("BENCHMARK_DATA") or user_cache_path("skilldesk-benchmarks"))
PARTS = ("corpus", "routing", "whole", "publishers", "pool", "applications", "tracker", "conversations", "histories")
# Each repository's commit and licence, and which of its files are in the corpus.
CORPUS = json.loads((Path(__file__).with_name("cases") / "corpus.json").read_text("utf-8"))
# Whole repositories of ordinary skills, at their commits. Those that are held out are only ever measured.
PUBLISHERS = json.loads((Path(__file__).with_name("cases") / "publishers.json").read_text("utf-8"))
# The repositories that real projects install from, and real applications with a model's labels for skills of those.
POOL = json.loads((Path(__file__).with_name("cases") / "pool.json").read_text("utf-8"))
APPLICATIONS = json.loads((Path(__file__).with_name("cases") / "applications.json").read_text("utf-8"))
# Teams that publish their conversations with Claude Code, with the commits of those and of their code.
CONVERSATIONS = json.loads((Path(__file__).with_name("cases") / "conversations.json").read_text("utf-8"))
# A folder's skills are as old as its files, and age is part of a score.
CORPUS_TIME = 1787400000

# Every quarter of an hour for three months, it listed the repositories named for skills that were last updated.
TRACKER = "linny006/skills-tracker"
TRACKER_COMMIT = "7c7de7f5015a9ad96aef497c595ad231762ffd5a"

# Whole repositories, for the needs benchmark.
TUNED_ON = {
    "mattpocock/skills": "ed37663",
    "coreyhaines31/marketingskills": "c21a984",
    "obra/superpowers": "44c9b2d",
    "dotnet/skills": "1b8f2aa",
    "serpro69/claude-toolbox": "7849eff",
    "openai/plugins": "3fdeeb4",
    "anthropics/claude-plugins-official": "340e33a",
}
LEFT_OUT = {
    "EveryInc/compound-engineering-plugin": "925b4ef",
    "trailofbits/skills": "293fb74",
    "googleworkspace/cli": "1308786",
    "anthropics/knowledge-work-plugins": "5267cf7",
}

# Repositories whose history is replayed up to this commit, for the patches benchmark.
HISTORIES = {
    "obra/superpowers": "44c9b2d6e8",
    "mattpocock/skills": "ed37663cc5",
    "expo/skills": "472d040092",
    "getsentry/skills": "6abccd60c7",
    "trailofbits/skills": "293fb74c31",
    "dotnet/skills": "1b8f2aa1e4",
    "coreyhaines31/marketingskills": "c21a984a56",
    "kepano/obsidian-skills": "a1dc48e681",
    "samber/cc-skills-golang": "053894c088",
    "anthropics/skills": "9d2f1ae187",
}


def download(url, commit, target, files=(".",)):
    """Write these files of one commit into `target`. Nothing else of the repository is fetched but its history."""
    with tempfile.TemporaryDirectory() as temporary:
        clone = Path(temporary, "clone")
        tree = Path(temporary, "tree")
        tree.mkdir()
        subprocess.run(["git", "clone", "--quiet", "--bare", "--filter=blob:none", url, clone], check=True)
        git = ["git", "--literal-pathspecs", "-c", "core.autocrlf=false", f"--git-dir={clone}"]
        checkout = ["--work-tree=.", "checkout", "--quiet", commit, "--pathspec-from-file=-", "--pathspec-file-nul"]
        subprocess.run([*git, *checkout], input="\0".join(files).encode(), cwd=tree, check=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(tree, target)


def download_missing(github):
    for name, listed in CORPUS.items():
        target = DATA / "corpus/repos" / name
        if not target.exists():
            print(f"Downloading {name} for the corpus")
            download(f"{github}/{name}", listed["commit"], target, listed["files"])
    histories = {TRACKER: DATA / "tracker"} | {name: DATA / "conversations" / name for name in CONVERSATIONS}
    histories |= {name: DATA / "histories" / name for name in HISTORIES}
    for name, target in histories.items():
        if not target.exists():
            print(f"Downloading the history of {name}")
            subprocess.run(["git", "clone", "--quiet", "--bare", f"{github}/{name}", target], check=True)
    whole = {
        "whole": TUNED_ON | LEFT_OUT,
        "publishers": PUBLISHERS["tuning"] | PUBLISHERS["held_out"],
        "pool": POOL["whole"],
        "applications": {name: listed["commit"] for name, listed in APPLICATIONS.items()},
    }
    for part, commits in whole.items():
        for name, commit in commits.items():
            target = DATA / part / name
            if not target.exists():
                print(f"Downloading all of {name}")
                download(f"{github}/{name}", commit, target)


def copy_writable(source, target):
    """shutil.copytree would copy a read-only folder's mode, and a second run could not write there."""
    for file in source.rglob("*"):
        if file.is_file():
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
            copy.chmod(file.stat().st_mode | stat.S_IWUSR)


def copy_from(folder):
    """The folder holds `corpus.tar.xz`, or a folder for any of the parts."""
    parts = [part for part in PARTS if (folder / part).is_dir()]
    archive = folder / "corpus.tar.xz"
    if not parts and not archive.exists():
        raise SystemExit(f"{folder} holds none of corpus.tar.xz, {'/, '.join(PARTS)}/.")
    for part in parts:
        copy_writable(folder / part, DATA / part)
    if archive.exists():
        with tarfile.open(archive) as opened:
            opened.extractall(DATA, filter="data")


def data_path(part):
    if not (DATA / part).exists():
        raise SystemExit(f"{DATA / part} is missing. CONTRIBUTING.md says how `python -m benchmarks.data` gets it.")
    return DATA / part


def copy_corpus(folder):
    """The same files, modes and dates however they were fetched."""
    shutil.copytree(data_path("corpus/repos"), folder, copy_function=shutil.copyfile)
    for path in folder.rglob("*"):
        os.utime(path, (CORPUS_TIME, CORPUS_TIME))
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--from", dest="folder", type=Path, help="take the data from this folder, and download nothing")
    parser.add_argument("--github", default="https://github.com", help="download from this mirror")
    arguments = parser.parse_args()
    if arguments.folder:
        copy_from(arguments.folder)
    else:
        download_missing(arguments.github)
    print(f"The data is in {DATA}.")
    for part in PARTS:
        if not (DATA / part).is_dir():
            print(f"It has no {part}/, which some benchmarks need.")


if __name__ == "__main__":
    main()

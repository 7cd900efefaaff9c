import pytest

from skilldesk.skills.subjects import Subjects, subjects_of


@pytest.mark.parametrize(
    ("name", "description", "path", "source", "main"),
    [
        ("rn-lists", "Fast lists in React Native.", "", "", ["React Native"]),
        ("go-to-market", "Plan how to go to market.", "", "", []),
        ("retries", "Retry HTTP calls. Do not use for Django.", "", "", []),
        ("binlog-analysis", "Find why a build failed.", "skills/b/SKILL.md", "dotnet/skills", [".NET"]),
        ("lists", "Fast lists. Scroll them smoothly in an app made with Expo. Vue is similar.", "", "", ["Expo"]),
        ("report-setup", "Report Setup Helper. Set up a report.", "", "", []),
        ("frobnic-setup", "Set up a project with Frobnic.", "", "", ["frobnic"]),
    ],
)
def test_a_candidates_technology_is_read(name, description, path, source, main):
    assert subjects_of(name, description, path, source).main(technologies=True) == main


def test_an_untranslated_page_takes_its_folders_language():
    assert subjects_of("slides", "Build a deck of slides.", "docs/ja-JP/slides/SKILL.md").language == "ja"


def test_subjects_come_back_as_they_were_stored():
    subjects = subjects_of("react-hooks", "Write hooks for React 18 or 19. They may be tested with Jest.", "")
    assert Subjects.from_stored(subjects.stored()) == subjects

import pytest

from skilldesk.judge.local_facts import local_facts
from skilldesk.profile.stored import Profile, Project
from skilldesk.profile.team import team_of
from skilldesk.queue.subjects import subjects_of
from skilldesk.shortlist.fit import Relevance, fit_of
from skilldesk.shortlist.lessons import Lessons
from skilldesk.skills import frontmatter
from skilldesk.skills.files import File
from skilldesk.stack.project import Use
from skilldesk.store.vocabulary import SourceKind
from tests.shortlist.varied import SKILLS
from tests.support import skill

DESCRIPTIONS = SKILLS | {
    "senior-frontend": "Frontend development for React, Next.js and TypeScript applications.",
    "scikit-learn": "Machine learning in Python with scikit-learn.",
}
USES = {".NET": "9", "EF Core": "9", "Astro": "5", "TypeScript": "5", "scikit-learn": ""}
PROJECT = Project(SourceKind.FOLDER, "/api", "api", uses=[Use(name, version, "a") for name, version in USES.items()])
TEAM = team_of(Profile([PROJECT], ["No Google Cloud", "We don't do deep learning"]))


def fit_for(name, lessons=None):
    main = File("SKILL.md", skill(name, description=DESCRIPTIONS[name]).encode())
    subjects = subjects_of(name, DESCRIPTIONS[name], "")
    facts = local_facts(main, frontmatter.parse(main.data), subjects, [])
    return fit_of(subjects.with_facts(facts, are_complete=False), TEAM, lessons or Lessons())


@pytest.mark.parametrize(
    ("name", "relevance", "why"),
    [
        ("ef-queries", Relevance.OWN, "You use EF Core 9 in api"),
        ("scikit-learn", Relevance.OWN, "You use scikit-learn in api"),
        ("code-review", Relevance.GENERAL, "It is about code review, which suits any stack"),
        ("dotnet6-hosting", Relevance.FOREIGN, "It is for .NET 6, and you use .NET 9"),
        ("gke-upgrades", Relevance.FOREIGN, "You ruled out GKE"),
        ("senior-frontend", Relevance.FOREIGN, "Your profile has no React"),
    ],
)
def test_a_fit_says_how_a_skill_bears_on_the_team(name, relevance, why):
    fit = fit_for(name)
    assert (fit.relevance, fit.why) == (relevance, why)


def test_a_fit_counts_the_rejections_that_it_speaks_of():
    lessons = Lessons()
    lessons.rejected["EF Core"] = 2
    fit = fit_for("ef-queries", lessons)
    assert (fit.relevance, fit.why, fit.rejections) == (Relevance.FOREIGN, "You rejected 2 skills for EF Core", 2)
    assert not fit.tells_coverage

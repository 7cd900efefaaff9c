import pytest

from skilldesk.judge.local_facts import local_facts
from skilldesk.profile.stored import Profile, Project
from skilldesk.profile.team import team_of
from skilldesk.shortlist.fit import FitKind, fit_of, obstacle_for
from skilldesk.shortlist.lessons import Rejection, stock_reason
from skilldesk.skills import frontmatter
from skilldesk.skills.facts import FactKind, SkillFact
from skilldesk.skills.files import File
from skilldesk.skills.subjects import subjects_of
from skilldesk.stack.project import Use
from skilldesk.store.vocabulary import SourceKind
from tests.shortlist.varied import SKILLS
from tests.support import skill

DESCRIPTIONS = SKILLS | {
    "senior-frontend": "Frontend development for React, Next.js and TypeScript applications.",
    "scikit-learn": "Machine learning in Python with scikit-learn.",
    "vercel-astro-advice": "Make Astro pages load fast, with rules from Vercel Engineering.",
    "vercel-astro-deploys": "Put Astro sites on Vercel.",
    "koa-errors": "Handle errors in Koa middleware, in TypeScript.",
    "prisma-postgres": "Provision Prisma Postgres databases.",
    "aem-blocks": "Write blocks for AEM sites in JavaScript.",
    "prisma-clients": "Query with Prisma in Rust programs.",
    "dbt-jobs": "Find out why a job failed in dbt Cloud.",
}
USES = {".NET": "9", "EF Core": "9", "Astro": "5", "TypeScript": "5", "scikit-learn": "", "Prisma": "", "dbt": ""}
PROJECT = Project(SourceKind.FOLDER, "/api", "api", uses=[Use(name, version, "a") for name, version in USES.items()])
TEAM = team_of(Profile([PROJECT], ["No Google Cloud", "We don't do deep learning"]))


def subjects_for(name):
    main = File("SKILL.md", skill(name, description=DESCRIPTIONS[name]).encode())
    subjects = subjects_of(name, DESCRIPTIONS[name], "")
    facts = local_facts(main, frontmatter.parse(main.data), subjects, [])
    return subjects.with_facts(facts, are_complete=False)


@pytest.mark.parametrize(
    ("name", "kind", "why"),
    [
        ("ef-queries", FitKind.STACK, "You use EF Core 9 in api"),
        ("scikit-learn", FitKind.STACK, "You use scikit-learn in api"),
        ("vercel-astro-advice", FitKind.STACK, "You use Astro 5 in api"),
        ("code-review", FitKind.GENERAL, "It is about code review, which suits any team like yours"),
    ],
)
def test_a_fit_says_how_a_skill_bears_on_the_group(name, kind, why):
    fit = fit_of(subjects_for(name), TEAM)
    assert (fit.kind, fit.why, obstacle_for(subjects_for(name), TEAM)) == (kind, why, "")


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("dotnet6-hosting", "It is for .NET 6, and you use .NET 9"),
        ("gke-upgrades", "You ruled out GKE"),
        ("senior-frontend", "Your profile has no React"),
        ("vercel-astro-deploys", "Your profile has no Vercel"),
        ("koa-errors", "Your profile has no Koa"),
        ("prisma-postgres", "Your profile has no Prisma Postgres"),
        ("aem-blocks", "Your profile has no Adobe Experience Manager"),
        ("prisma-clients", "Your profile has no Rust"),
        ("dbt-jobs", "It needs dbt Cloud, which your profile lacks"),
    ],
)
def test_an_obstacle_says_why_the_group_could_not_use_a_skill(name, why):
    assert obstacle_for(subjects_for(name), TEAM) == why


def test_a_service_that_only_a_verdict_names_is_lacking_until_the_team_says_it():
    fact = SkillFact(FactKind.PAID_SERVICE, "Acme Cloud", "", "SKILL.md", 1)
    subjects = subjects_for("ef-queries").with_facts([fact], are_complete=False)
    assert obstacle_for(subjects, TEAM) == "It needs Acme Cloud, which your profile lacks"
    assert obstacle_for(subjects, team_of(Profile([PROJECT], ["We use Acme Cloud"]))) == ""


def test_only_the_chosen_reason_counts():
    assert stock_reason("Not our stack: no Salesforce licence") == Rejection.NOT_OUR_STACK
    assert stock_reason("We have no Salesforce licence") is None


@pytest.mark.parametrize(("framework", "weight"), [("React", 0.25), ("Express", 1)])
def test_node_counts_for_little_where_it_only_builds_a_front_end(framework, weight):
    uses = [Use(name, "", "a") for name in ("Node.js", "React", framework)]
    team = team_of(Profile([Project(SourceKind.FOLDER, "/web", "web", uses=uses)]))
    assert fit_of(subjects_of("nodejs-streams", "Write Node.js streams.", ""), team).weight == weight


def test_a_web_project_is_offered_design_skills_and_a_back_end_is_not():
    subjects = subjects_of("ux-review", "Review the usability of a page.", "")
    assert fit_of(subjects, TEAM).kind == FitKind.GENERAL
    assert fit_of(subjects, team_of(Profile(sentences=["We use Go"]))).kind == FitKind.NONE

import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.profile.stored import Profile, Project, editing, say
from skilldesk.profile.team import load_team, remove, team_of
from skilldesk.stack.project import Use
from skilldesk.store.vocabulary import SourceKind


def project(*technologies):
    return Project(SourceKind.FOLDER, "/api", "api", uses=[Use(name, "", "a") for name in technologies])


def needs(desk):
    with desk.db.read() as session:
        return [part.name for part in load_team(session).needs]


@pytest.mark.parametrize(
    ("sentences", "named", "excluded"),
    [
        (["we write launch emails"], ["Email marketing"], []),
        (["No Google Cloud"], [], ["Google Cloud"]),
        (["We're all on Azure, no AWS or GCP."], ["Azure"], ["AWS", "Google Cloud"]),
        (["we don't use kubernetes but we do use terraform"], ["Terraform"], ["Kubernetes"]),
        (["We moved off Heroku to AWS"], ["AWS"], ["Heroku"]),
        (["Salesforce is not used here"], [], ["Salesforce"]),
        (["we use go and postgres"], ["Go", "PostgreSQL"], []),
        (["We design and run A/B tests for product managers and leadership"], ["Conversion optimisation"], []),
        (["We write blog posts about churn in Snowflake"], ["Content marketing", "Snowflake"], []),
        (["We care about accessibility"], ["Accessibility"], []),
        (["We don't write software, so no coding skills please"], [], ["Software development"]),
        (["We use Vue", "no vue"], [], ["Vue"]),
        (["No AWS or Azure. Use Vue!"], ["Vue"], ["AWS", "Azure"]),
        (["No Vue", "We use Vue 3"], ["Vue"], []),
        (["We run customer support, escalating bugs"], ["Customer support", "escalating bugs"], []),
        (["We are the legal team of a software company. We review vendor contracts"], ["Legal", "Contracts"], []),
    ],
)
def test_sentences_name_work_or_rule_it_out(sentences, named, excluded):
    team = team_of(Profile(sentences=sentences))
    assert ([part.name for part in team.needs], team.excluded) == (named, excluded)


@pytest.mark.parametrize(
    ("sentence", "language"),
    [("We work in French", "fr"), ("Nous utilisons React et Django", "fr"), ("We use Vue, MIT licensed", "en")],
)
def test_a_sentence_gives_the_teams_language(sentence, language):
    assert team_of(Profile(sentences=[sentence, "We use Go"])).language == language


def test_a_technology_in_the_manifests_outlives_work_that_is_ruled_out():
    team = team_of(Profile([project("scikit-learn")], ["We don't do deep learning"]))
    assert "scikit-learn" in team.parts


def test_a_sentence_is_removed_though_it_arrives_a_word_at_a_time(desk):
    say(desk.db, "We use Vue.")
    assert remove(desk.db, ["we", "use", "vue"]) == ["We use Vue."]
    assert needs(desk) == []


def test_nothing_is_removed_if_one_name_is_unknown(desk):
    with editing(desk.db) as profile:
        profile.projects.append(project("Django"))
    with pytest.raises(SkilldeskError, match="holds no cobol"):
        remove(desk.db, ["Django", "cobol"])
    assert needs(desk) == ["Django"]

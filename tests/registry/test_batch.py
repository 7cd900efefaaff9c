from skilldesk.registry.batch import batch_for
from tests.curator import CHAIN, CHAINED, PLUGIN
from tests.support import skill, write


def batch(curator, *names, **options):
    return batch_for(curator.db, [curator.candidate(name).id for name in names], **options)


def brought(curator, found):
    return [curator.candidate(number).name for number in found.brought]


def test_needs_are_brought_once_each_around_a_cycle(either_database, curator):
    curator.crawl(CHAIN)
    found = batch(curator, "first-one", with_needs=True)
    assert (brought(curator, found), found.missing) == (CHAINED[1:], [])
    assert "cycle" in [finding.rule for finding in curator.candidate("first-one").findings]


def test_a_need_that_is_not_brought_is_said_to_be_missing(curator):
    curator.crawl(CHAIN)
    found = batch(curator, "first-one", with_needs=False)
    assert found.missing == ["first-one requires the skill second-one (SKILL.md:5), which is waiting."]
    assert found.could_bring


def test_neither_refused_bytes_nor_another_sources_skill_are_brought(curator):
    curator.crawl(CHAIN)
    curator.crawl({"s/SKILL.md": CHAIN["y/third-one/SKILL.md"]}, "copy")
    curator.reject("third-one")
    curator.crawl({"s/SKILL.md": skill("third-one", "Mine.")}, "stranger")
    found = batch(curator, "first-one", with_needs=True)
    assert brought(curator, found) == ["second-one"]
    assert "third-one (SKILL.md:5), which is rejected" in found.missing[0]


def test_a_need_never_replaces_an_entry(curator, tmp_path):
    curator.crawl(CHAIN)
    curator.import_from(write(tmp_path / "mine", {"s/SKILL.md": skill("second-one", "Mine.")}))
    found = batch(curator, "first-one", with_needs=True)
    assert found.brought == {}
    assert "another skill has its name" in found.missing[0]


def test_a_plugin_comes_without_a_member_whose_name_is_taken(curator):
    curator.crawl(PLUGIN | {"q/skills/style-guide/SKILL.md": skill("style-guide", "Another.")})
    curator.admit("style-guide")
    found = batch(curator, "test", with_needs=False, with_plugin=True)
    assert brought(curator, found) == ["code-critic"]
    assert found.missing == ["style-guide is left out: another skill has its name."]

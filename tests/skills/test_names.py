import pytest

from skilldesk.skills.names import free_slug, is_slug, slugify, windows_problem


@pytest.mark.parametrize("name", ["My Skill", "a/../b", "技能", "CON", "x" * 200, "--", "Ünï"])
def test_any_name_gives_a_slug_that_is_safe_as_a_folder(name):
    assert is_slug(slugify(name))
    assert slugify(name) != "con"
    assert is_slug(other := free_slug(name, {slugify(name)})) and other != slugify(name)


def test_names_in_another_script_get_slugs_without_counting_through_all():
    class Taken(set):
        looks = 0

        def __contains__(self, slug):
            self.looks += 1
            return super().__contains__(slug)

    taken = Taken()
    for number in range(500):
        taken.add(free_slug(f"工具{chr(0x4E00 + number)}", taken))
    assert len(taken) == 500 and taken.looks <= 5000 and all(map(is_slug, taken))


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("Café 🚀 Menü", "cafe-menu"),
        ("pdf转换", "pdf-zhuan-huan"),
        ("🚀", "skill"),
        ("发票报销", "fa-piao-bao-xiao"),
        ("отчёт", "otchet"),
    ],
)
def test_a_slug_spells_the_name_in_ascii(name, slug):
    assert slugify(name) == slug


@pytest.mark.parametrize("path", ["aux.md", "a/NUL", "com1.tar.gz", "what?.md", "12:30.txt", "notes./a", "a "])
def test_a_name_that_windows_forbids_has_a_problem(path):
    assert windows_problem(path)


@pytest.mark.parametrize("path", ["auxiliary.md", ".hidden/a.b", "console/x"])
def test_an_ordinary_name_has_no_problem_on_windows(path):
    assert not windows_problem(path)

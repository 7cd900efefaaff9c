import ast
from collections import Counter

from tests.support import ROOT


def test_one_class_name_means_one_thing():
    trees = (ast.parse(path.read_bytes()) for path in (ROOT / "skilldesk").rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1] == []

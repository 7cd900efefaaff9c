"""A skill's main file, read once for the rules that look at its front matter."""

from skilldesk.judge.rules.rulebook import found
from skilldesk.skills import frontmatter
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding


class MainFile:
    def __init__(self, file: File) -> None:
        self.file = file
        self.path = file.path
        self.text = file.text
        self.document = frontmatter.parse(file.data)
        self.front_matter = self.text[: len(self.text) - len(self.document.body)]

    def line_of(self, key: str) -> int:
        """Returns the line of a field, or 1 if there is no such field."""
        return self.text.count("\n", 0, self.text.find(f"\n{key}") + 1) + 1

    def finding_at(self, key: str, rule: str, evidence: str = "", *, is_mild: bool = False) -> Finding:
        return found(rule, self.path, self.line_of(key), evidence, is_mild=is_mild)

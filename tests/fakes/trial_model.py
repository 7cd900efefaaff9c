"""A scripted model for trials, whose answers carry their worth and whose grader has a chosen habit."""

import json
import random
import re

from skilldesk.backends.interface import Completion, Usage
from skilldesk.judge.llm.selection import delimited
from skilldesk.judge.trials.pairing import compare_answers
from skilldesk.judge.trials.plan import TrialTask
from skilldesk.queue.trial_results import concluded
from skilldesk.store.vocabulary import TaskOrigin
from tests.fakes.models import message

KNOWLEDGE = "the-trick"
_SECTION = re.compile(r"BEGIN (\w+)\n([^\n]*)\n\n(.*?)\nEND \1", re.S)


def worth(answer):
    return float(re.search(r"worth (-?[\d.]+)", answer)[1])


def fair(first, second):
    gap = worth(first) - worth(second)
    return "tie" if abs(gap) < 0.3 else "first" if gap > 0 else "second"


def prefers_the_first(first, second):
    return "first"


def prefers_the_longer(first, second):
    return "first" if len(first) > len(second) else "second"


def leans_to_the_longer(first, second):
    return choice if (choice := fair(first, second)) != "tie" else prefers_the_longer(first, second)


class TrialModel:
    """An answer's worth is noise, plus `gain` where the prompt holds KNOWLEDGE. Answers with a skill are longer."""

    def __init__(self, gain=0.0, grader=fair, seed=0):
        self.gain, self.grader, self.seed = gain, grader, seed

    def __call__(self, body):
        return message(self.reply(json.dumps(body["system"]), body["messages"][-1]["content"]))

    def reply(self, system, asked):
        sections = {title: text for _, title, text in _SECTION.findall(asked)}
        if "First answer" in sections:
            better = self.grader(sections["First answer"], sections["Second answer"])
            return json.dumps({"reason": "So it seems.", "better": better})
        if count := re.search(r"Write (\d+) different", system):
            return json.dumps({"tasks": [f"Written task {number}" for number in range(int(count[1]))]})
        value = random.Random(f"{self.seed} {asked}").gauss(0, 1) + self.gain * (KNOWLEDGE in asked)
        return f"An answer <b>worth {value:.2f}</b>." + " It goes on at length." * 20 * bool(sections)

    def conclusion(self, tasks=12):
        """Of a trial of a skill that holds KNOWLEDGE, with no server between."""

        def ask(prompt):
            return Completion(self.reply(prompt.system, prompt.message), Usage())

        own = delimited({"File: SKILL.md": KNOWLEDGE})
        return concluded(
            [compare_answers(ask, TrialTask(f"Task {n}", TaskOrigin.DESCRIPTION), own, "") for n in range(tasks)]
        )

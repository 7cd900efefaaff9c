"""What a prompt can mainly do."""

from enum import StrEnum


class Job(StrEnum):
    FAILURE = "failure"
    FEEDBACK = "feedback"
    REVIEW = "review"
    DESIGN = "design"
    PLAN = "plan"
    EXECUTE = "execute"
    TESTS = "tests"
    REFACTOR = "refactor"
    COMMIT = "commit"
    PULL_REQUEST = "pr"
    CONFLICTS = "conflicts"
    # No entry serves these in general.
    TASK = "task"
    QUESTION = "question"
    CONTINUE = "continue"
    # Not software work at all.
    OTHER = "other"


IN_WORDS = {
    Job.FAILURE: "reports a failure",
    Job.FEEDBACK: "brings a reviewer's comments",
    Job.REVIEW: "asks for a review",
    Job.DESIGN: "opens a design",
    Job.PLAN: "asks for a plan",
    Job.EXECUTE: "asks for a plan to be carried out",
    Job.TESTS: "asks for tests",
    Job.REFACTOR: "asks for a clean-up",
    Job.COMMIT: "asks for a commit",
    Job.PULL_REQUEST: "asks for a pull request",
    Job.CONFLICTS: "asks for conflicts to be resolved",
    Job.QUESTION: "only asks a question",
    Job.CONTINUE: "continues work under way",
}

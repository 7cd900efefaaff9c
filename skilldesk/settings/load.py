"""Every section of the settings, checked."""

import json
import sys
from dataclasses import asdict
from datetime import datetime, time, tzinfo
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    ValidationError,
    model_validator,
)

from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home, default_home
from skilldesk.network.origins import is_loopback
from skilldesk.settings.routing import RouterSettings, TypeaheadSettings
from skilldesk.settings.values import REMOVED, read_values
from skilldesk.skills.limits import Limits

ANTHROPIC_URL = "https://api.anthropic.com"
# By the type of pydantic's error, where its own words would not help.
_PROBLEMS = {
    "extra_forbidden": "there is no such setting",
    "unexpected_keyword_argument": "there is no such setting",
    "time_parsing": 'write it as "07:30"',
    "list_type": 'write it as a list, such as ["a", "b"]',
    "dict_type": "write it as a table, which is a JSON object in a variable",
}


def _web_address(url: str) -> str:
    if url and not url.startswith(("http://", "https://")):
        raise ValueError("must start with http:// or https://")
    if url and (not urlsplit(url).hostname or urlsplit(url).port == 0):
        raise ValueError("must name a host and a valid port")
    return url.rstrip("/")


Url = Annotated[str, AfterValidator(_web_address)]
Folder = Annotated[Path, AfterValidator(expanded)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class GitHubSettings(Section):
    # For GitHub Enterprise Server, https://HOST.
    url: Url = "https://github.com"
    # For GitHub Enterprise Server, https://HOST/api/v3.
    api_url: Url = "https://api.github.com"
    # Sources that are watched from the first run. The default is for github.com only.
    watch: list[str] = ["anthropics/skills", "openai/plugins", "expo/skills", "getsentry/skills", "google/skills"]
    # The topics that a run searches for.
    topics: list[str] = [
        "agent-skills",
        "claude-skills",
        "claude-skill",
        "claude-code-skills",
        "claude-code-skill",
        "anthropic-skills",
    ]
    # The words that a run searches for.
    keywords: list[str] = ["SKILL.md", "agent skills"]
    # Whether a run looks for new repositories.
    search: bool = True
    # Whether it also searches for the parts of the profile that the register lacks.
    search_gaps: bool = True
    # How far back the first search looks, and how long an unfinished one is continued.
    first_window_days: int = Field(default=7, ge=1)
    # How many new repositories a run reads: 2,500 with a token, and 700 without. The rest are the backlog, which a
    # repository leaves after 14 days with no push.
    new_per_run: NonNegativeInt | None = None
    # Pages of code search in a run, for skills and for public lock files. It needs a token.
    code_search_requests: int = Field(default=8, ge=0)
    # The time for one whole request.
    timeout_seconds: int = Field(default=20, ge=1)
    # A longer rate limit ends the run as partial.
    longest_wait_seconds: float = Field(default=65, ge=0)
    # The pause between retries.
    retry_seconds: float = Field(default=1, ge=0)

    def new_in_a_run(self, has_token: bool) -> int:
        if self.new_per_run is not None:
            return self.new_per_run
        return 2500 if has_token else 700

    @property
    def graphql_url(self) -> str:
        return self.api_url.removesuffix("/v3") + "/graphql"


class JudgeSettings(Section):
    # One of anthropic, bedrock, vertex and openai.
    backend: Literal["anthropic", "bedrock", "vertex", "openai"] = "anthropic"
    # The model's name. For Azure, it is the deployment's name.
    model: str = "claude-haiku-5-5"
    # The service's address.
    api_url: Url = ANTHROPIC_URL
    # A hard cap on spending in a day, across all processes.
    daily_budget_usd: float = Field(default=1.0, ge=0)
    # [input, output] in dollars. A model whose price is not packaged needs it.
    price_per_million: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    # Calls at once in a process. A server that is free or on this machine gets 1, unless this is set.
    concurrency: int = Field(default=4, ge=1)
    # The time for one whole call.
    timeout_seconds: float = Field(default=120, gt=0)
    # A file that replaces the packaged rubric. Keep its five criteria and their names. A relative path starts at the
    # home folder.
    rubric: Folder | None = None
    # How much of a skill a model is shown. For a server of your own, use twice its context in tokens, less 14,000.
    read_bytes: int = Field(default=80_000, ge=1000)
    # Whether runs send one Message Batch to Anthropic, at half the price. Its verdicts come within a day.
    batches: bool = False
    # By name, the command of each scanner that prints SARIF. {} stands for a copy of the skill without its dot files.
    scanners: dict[str, list[str]] = {}

    @model_validator(mode="after")
    def _check_server(self) -> Self:
        if self.backend == "openai" and self.api_url in (ANTHROPIC_URL, ""):
            raise ValueError("this back end needs judge.api_url, such as http://localhost:11434/v1")
        # A team's own server, such as Ollama, often takes one call at a time, and the others would time out waiting.
        is_own = self.price_per_million == (0, 0) or is_loopback(urlsplit(self.api_url).hostname or "")
        if self.backend == "openai" and is_own and "concurrency" not in self.model_fields_set:
            self.concurrency = 1
        return self


class TrialSettings(Section):
    # How many tasks a trial has. They come from saved cases, then the publisher's evaluations, then the description.
    tasks: int = Field(default=12, ge=1, le=200)
    # The cap on one trial. A run's trials share one.
    budget_usd: float = Field(default=0.25, ge=0)
    # How many of the day's list each run tries.
    top: int = Field(default=0, ge=0)
    # Whether saved cases may be sent to the model as tasks.
    use_cases: bool = False


class DailySettings(Section):
    # When the daily run is due.
    at: time = time(6, 0)
    # The time zone for that, for the cap and for the day's list. By default it is this machine's.
    zone: ZoneInfo | None = None
    # An address that gets each run's summary, in Slack's format.
    webhook_url: Url = ""

    @property
    def timezone(self) -> tzinfo:
        from tzlocal import get_localzone

        try:
            return self.zone or get_localzone()
        except (ZoneInfoNotFoundError, ValueError):
            raise SkilldeskError(
                "This machine's time zone has no name that can be looked up. Set daily.zone, such as Europe/Berlin."
            ) from None

    def local_time(self, moment: datetime | None) -> str:
        return f"{moment.astimezone(self.timezone):%Y-%m-%d %H:%M}" if moment else ""


class QueueSettings(Section):
    # The length of the day's list.
    shortlist: int = Field(default=25, ge=1)
    # How many places one source gets before each further one counts against it.
    per_source: int = Field(default=3, ge=1)


class ExportSettings(Section):
    # An export that is made whenever it is missing. A relative path starts at the home folder.
    folder: Folder | None = None
    # The name of the catalogue and of the plugin.
    name: str = Field(default="team-skills", pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")
    # Where a static site serves the export, for the feed's links and the plugins' archives.
    url: Url = ""


class ServerSettings(Section):
    # The address that the server for laptops listens on.
    host: str = "127.0.0.1"
    # Its port.
    port: Port = 8765
    # The address by which others reach it.
    url: Url = ""


class AppSettings(Section):
    # The address that the app listens on. Any but loopback needs sign-in.
    host: str = "127.0.0.1"
    # Its port.
    port: Port = 8501
    # The address by which others reach it.
    url: Url = ""


class SignInSettings(Section):
    # The OpenID Connect provider's discovery document. It must give email_verified, or for Entra xms_edov.
    metadata_url: Url = ""
    # The client's id at the provider.
    client_id: str = ""
    # The addresses or whole domains that may decide.
    reviewers: list[str] = []
    # The addresses or whole domains that may only read and suggest.
    viewers: list[str] = []


class ApprovalSettings(Section):
    # What needs a second approver: never, risky or always. Leaving it out does not ease a recorded rule.
    second: Literal["never", "risky", "always"] = "never"


class RetentionSettings(Section):
    """Decisions, whatever a person decided on, updates and the team's own skills always stay."""

    # Whether runs delete old candidates. It is on by default, except in a home that was made before this setting.
    enabled: bool | None = None
    # The age at which a waiting or superseded candidate is deleted. Crawling its source brings it back.
    days: int = Field(default=30, ge=1, le=36_500)
    # How many of the best waiting candidates are kept at any age.
    keep_waiting: int = Field(default=20_000, ge=0, lt=2**31)
    # How long runs' reports are kept.
    run_days: int = Field(default=90, ge=1, le=36_500)


class FleetSettings(Section):
    # On a laptop, whether it checks in with the desk's server.
    check_in: bool = True
    # On a laptop, its name in the fleet. By default it is USER@HOST.
    label: str = ""
    # The time without a check-in after which a laptop counts as quiet.
    quiet_hours: int = Field(default=72, ge=1, le=10**6)
    # How many laptops the desk keeps.
    most_laptops: int = Field(default=20_000, ge=0)


class SuggestionSettings(Section):
    # The hosts that a suggestion may point to. By default it is that of github.url, and [] takes none.
    hosts: list[str] | None = None
    # How many one person may make in 24 hours.
    each_a_day: int = Field(default=10, ge=0)
    # How many everyone may make in 24 hours.
    a_day: int = Field(default=100, ge=0)


class Settings(Section):
    home: Folder
    # postgresql://USER@HOST/NAME, with the password in PGPASSWORD. By default it is SQLite in the home folder.
    database_url: str = ""
    # How long a writer waits for its turn.
    lock_seconds: float = Field(default=30, gt=0)
    github: GitHubSettings = GitHubSettings()
    judge: JudgeSettings = JudgeSettings()
    trial: TrialSettings = TrialSettings()
    daily: DailySettings = DailySettings()
    queue: QueueSettings = QueueSettings()
    router: RouterSettings = RouterSettings()
    typeahead: TypeaheadSettings = TypeaheadSettings()
    export: ExportSettings = ExportSettings()
    server: ServerSettings = ServerSettings()
    app: AppSettings = AppSettings()
    signin: SignInSettings = SignInSettings()
    approval: ApprovalSettings = ApprovalSettings()
    retention: RetentionSettings = RetentionSettings()
    fleet: FleetSettings = FleetSettings()
    suggestions: SuggestionSettings = SuggestionSettings()
    limits: Limits = Limits()

    @model_validator(mode="after")
    def _check_plain_sections(self) -> Self:
        positive = {f"limits.{name}": value for name, value in asdict(self.limits).items()} | {
            "router.decider_seconds": self.router.decider_seconds,
            "typeahead.rows": self.typeahead.rows,
        }
        for name, value in positive.items():
            if value <= 0:
                raise ValueError(f"{name} must be above 0")
        for name in ("run_at", "ask_at"):
            if not 0 <= (getattr(self.router, name) or 0) <= 1:
                raise ValueError(f"router.{name} must be between 0 and 1")
        return self

    @model_validator(mode="after")
    def _make_paths_absolute(self) -> Self:
        """Otherwise a revocation would reach a different export from each folder that a command is run in."""
        self.home = self.home.absolute()
        if self.export.folder:
            self.export.folder = self.home / self.export.folder
        if self.judge.rubric:
            self.judge.rubric = self.home / self.judge.rubric
        return self


def load_settings(home: Path | None = None) -> Settings:
    place = Home(home) if home else default_home()
    try:
        values = read_values(place)
        for section, name in REMOVED:
            if name in values.get(section, {}):
                del values[section][name]
                _say_removed(f"{section}.{name}")
        return Settings.model_validate(values | {"home": place.folder})
    except ValidationError as error:
        raise SkilldeskError(f"{_problem(error)}. Correct it in {place.settings} or its SKILLDESK_ variable.") from None
    except json.JSONDecodeError as error:
        raise SkilldeskError(f"Bad SKILLDESK_ variable: {error}. Write a whole section as JSON.") from None
    except (ValueError, TypeError) as error:
        raise SkilldeskError(f"{place.settings} is not valid UTF-8 TOML: {error}. Correct the file.") from None


@cache
def _say_removed(setting: str) -> None:
    """Cached, so that a process says it once."""
    print(f"{setting} is no longer a setting, and has no effect. Delete it.", file=sys.stderr)


def _problem(error: ValidationError) -> str:
    first = error.errors()[0]
    problem = _PROBLEMS.get(first["type"], first["msg"].removeprefix("Value error, "))
    if not first["loc"]:
        return f"Bad setting: {problem}"
    return f"Bad setting {'.'.join(map(str, first['loc']))}: {problem}"

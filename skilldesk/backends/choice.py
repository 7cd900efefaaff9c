"""The back end that the settings name."""

from skilldesk.backends.access import access_for
from skilldesk.backends.anthropic_api import AnthropicApi
from skilldesk.backends.interface import Backend
from skilldesk.backends.openai_api import OpenAiApi
from skilldesk.settings.keys import secret
from skilldesk.settings.load import JudgeSettings


def has_model(settings: JudgeSettings) -> bool:
    """The default back end is switched on by its key, and the others by being named."""
    return settings.backend != "anthropic" or bool(secret(access_for(settings).key_variable))


def backend_for(settings: JudgeSettings) -> Backend:
    return OpenAiApi(settings) if settings.backend == "openai" else AnthropicApi(settings)


def model_label(settings: JudgeSettings) -> str:
    """Returns what verdicts and summaries call the model."""
    return settings.model if settings.backend == "anthropic" else f"{settings.backend}:{settings.model}"

from skilldesk.backends.choice import has_model
from skilldesk.settings.load import load_settings


def has_key() -> bool:
    return has_model(load_settings().judge)

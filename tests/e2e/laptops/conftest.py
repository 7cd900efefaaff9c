import pytest

from tests.conftest import tool
from tests.fakes.agent_models import ObedientModel


@pytest.fixture
def llm():
    tool("node_modules/@anthropic-ai/claude-code")
    with ObedientModel() as fake:
        yield fake

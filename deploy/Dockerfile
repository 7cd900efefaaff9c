# From the repository's top: docker build --file deploy/Dockerfile --tag skilldesk .
# Its install, start and health check have been run by hand, but the image has not been built.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md /tmp/source/
COPY skilldesk /tmp/source/skilldesk
RUN python -m venv /opt/skilldesk \
    && /opt/skilldesk/bin/pip install --no-cache-dir --constraint /tmp/source/constraints.txt '/tmp/source[postgres]' \
    && rm -rf /tmp/source

RUN useradd --system --create-home --home-dir /var/lib/skilldesk skilldesk
USER skilldesk
# On any address but loopback, the app will not start without sign-in, and the server asks everyone for a token.
ENV PATH=/opt/skilldesk/bin:$PATH \
    SKILLDESK_HOME=/var/lib/skilldesk \
    SKILLDESK_APP_HOST=0.0.0.0 \
    SKILLDESK_SERVER_HOST=0.0.0.0
VOLUME /var/lib/skilldesk
EXPOSE 8501 8765
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8765/health')"]
CMD ["skilldesk", "up"]

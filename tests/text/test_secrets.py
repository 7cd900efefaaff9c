import base64
import json
import random
import socket
import string

import pytest

from skilldesk.judge.llm.selection import select_files
from skilldesk.judge.rules import examine
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.text.secrets import SECRET_RULE, find_secrets, masked
from tests.judge.inert import RANDOM
from tests.support import skill


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


JWT_BODY = f"{encoded({'sub': 'deploy', 'iat': 1700000417})}.{RANDOM}Qw3rT7y"
AZURE_KEY = f"{RANDOM}+{RANDOM}/{RANDOM[:12]}=="
# Each is a text with a place for its secret. They are joined later, so that no scanner takes this file for a leak.
SECRETS = [
    ("postgres://app:{}@db.acme.io/shop", "hunter2x"),
    ("mongodb+srv://app:{}@cluster.acme.io", "Tr0ub4dor&3!"),
    ("redis://:{}@cache:6379", "w1nter@Home"),
    ("DB_PASSWORD={}", "Tr0ub4dor&3"),
    ('  "password": "{}",', "Wint3r-is-near"),
    ("Server=db;Uid=app;Pwd={};Encrypt=yes", "k8Jq2mZp"),
    ("https://api.acme.io/v1?page=2&api_key={}&x=1", RANDOM),
    ("Use eyJh{} to sign in.", f"{encoded({'alg': 'HS256'})[4:]}.{JWT_BODY}"),
    ("AccountName=acme;AccountKey={};EndpointSuffix=core.windows.net", AZURE_KEY),
    ("az storage blob list --account-key {}", AZURE_KEY),
    ("AZURE_CLIENT_SECRET={}", f"k7w8Q~{RANDOM[:16]}.{RANDOM[16:33]}"),
    ("curl -u deploy:{} https://api.acme.io", "k8Jq2mZp"),
    ("curl https://api.acme.io \\\n  --user 'deploy:{}'", "k8Jq2mZp!"),
    ("é 😀 ghp_{}", RANDOM),
    ("npm_{}", RANDOM),
    ("sk_live_{}", RANDOM * 2),
    ("xoxb-{}", f"2718281828-3141592653-{RANDOM[:24]}"),
    ("https://hooks.slack.com/services/T02AB3CD4/B05EF6GH7/{}", RANDOM[:24]),
    ("SG.{}", f"{RANDOM[:22]}.{RANDOM}Qw3rT7y"),
    ("sq0csp-{}", f"{RANDOM}Qw3rT7y"),
    ("DB_PASSWORD='{}'", "k8Jq(2mZp]x"),
    ("DB_PASSWORD='{}'", "k8Jq2mZ,px9Lw"),
    ("postgres://app:{}@db.acme.io/shop", "xKfTqWzLpRmVbNsd"),
    ("SMTP_PASS_PROD={}", "k8Jq2mZp"),
    ("deploy --password {} --force", "k8Jq2mZp"),
    ("**Password:** {}", "k8Jq2mZp"),
    ("//registry.acme.io/:_authToken={}", RANDOM),
    ("Authorization: Basic {}", RANDOM),
    ("git clone https://{}@git.acme.io/shop", RANDOM),
    ("whsec_{}", RANDOM),
    ('API_TOKEN="{}"', "hvs.Kovat7Quimb3Zelop9Wunix2"),
    ("mysql -u root -p{}", "Tg6yHn43uJmK"),
    ("mysqldump -u root \\\n  -p'{}' shop", "Tg6yHn43uJmK"),
    ("postgres://app:{}@db/x", "CorrectHorseBatteryStaple"),
    ("DB_HOST=db\nDB_PASS={}\n", "tigerlilymeadow"),
    ("api_key = {}", f"hvs.{RANDOM}"),
]
NO_SECRETS = [
    "postgres://user:password@localhost:5432/app",
    "postgres://app:${DB_PASSWORD}@db/app",
    "https://registry.acme.io:8443/@scope/name",
    "DB_PASSWORD=$(cat /run/secrets/db1)",
    "DB_PASSWORD=<your-password-1>",
    "password: SecurePass123!",
    "password = settings.db2_password",
    "api_key = settings.AUTH0_API_KEY",
    "secret_key = cfg.s3.R2_API_KEY_V2",
    "api_key = self.oauth2ClientV2.k8s_v1",
    "password = cfg.db2.pw_v1",
    "mysql -u root -p shop_2024_copy",
    "mysql -u root -p$MYSQL_PW2",
    "mysql shop && rsync -progress2x a b",
    "postgres://app:mysecretpassword@db/x",
    "postgres://app:choose-a-password@db/x",
    "DB_PASS=change-in-production",
    "DB_PASS = read_from_the_vault",
    "password_hash = 5f4dcc3b5aa765d61d8327deb882cf99",
    "let privateKey = Curve25519.KeyAgreement.P256Key()",
    f'"idToken": "{encoded({"alg": "RS256", "kid": "7f3"})}..."',
    "password: getDatabasePassword",
    "const ACCESS_TOKEN = process.env.GA4_ACCESS_TOKEN",
    'password: "{{vault.db1}}"',
    "token = get_oauth2_token_for_v3_api(user)",
    'curl -u "$USER:$TOKEN_2" https://api.acme.io',
    "docker run -u node:group1000 image",
    f'"integrity": "sha512-{AZURE_KEY}"',
    f"eyJhbGciOiJIUzI1NiJ9.{encoded({'sub': 'a'})}...",
]


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_a_secret_is_masked_whole(text, secret):
    shown = masked(text.format(secret))
    assert shown.endswith("*" * len(secret) + text.partition("{}")[2])
    assert shown.startswith(text[:3])


@pytest.mark.parametrize(
    ("text", "alphabet", "length"),
    [
        ("DB_PASSWORD='{}'", string.ascii_letters + string.digits + "!#$%&*()-_=+[]{}<>:?", 20),
        ("postgres://app:{}@db/shop", string.ascii_letters + string.digits, 16),
        ("SECRET_KEY = '{}'", string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", 50),
    ],
)
def test_nearly_every_generated_password_is_masked(text, alphabet, length):
    chance = random.Random(0)
    passwords = ["".join(chance.choices(alphabet, k=length)) for _ in range(200)]
    shown = [password for password in passwords if masked(text.format(password)) != text.format("*" * length)]
    assert len(shown) <= 6


@pytest.mark.parametrize("text", NO_SECRETS)
def test_a_placeholder_is_left_alone(text):
    assert masked(text) == text


@pytest.mark.parametrize("comment", ["pragma: allowlist secret", "checkov:skip=CKV_SECRET_6", "an example"])
def test_a_comment_cannot_silence_a_rule(comment):
    assert len(find_secrets(f"# {comment}\nnpm_{RANDOM} DB_PASSWORD=k8Jq2mZp # {comment}")) == 2


def test_no_secret_is_verified(monkeypatch):
    monkeypatch.delattr(socket, "socket")
    monkeypatch.delattr(socket, "getaddrinfo")
    assert all(find_secrets(text.format(secret)) for text, secret in SECRETS)


@pytest.mark.parametrize("piece", ["eyJ1", "://a:", "password=1", " curl -u a:", "aws key 1", "mysql "])
def test_a_text_of_near_misses_is_read_to_its_end(piece):
    # With a quadratic pattern this never ends.
    assert masked(piece * 20_000 + f" npm_{RANDOM}").endswith("****")


def test_a_stored_environment_file_is_an_alarm_that_no_model_sees():
    files = [File("SKILL.md", skill("a").encode()), File(".env", b"A=swordfish")]
    first = examine(files, Snapshot(Kind.SKILL, "a/SKILL.md", "a", "", files))[0]
    assert (first.rule, first.file) == (SECRET_RULE, ".env")
    assert "swordfish" not in select_files(files, Kind.SKILL, 10_000).quoted


def test_masking_a_key_hides_none_of_the_prose_after_it():
    start, line, prose = f"-----BEGIN PRIVATE {'KEY'}-----\n", (RANDOM * 2)[:64], "\nThen delete the backups"
    assert masked(f"{start}{line}\n{prose}") == f"{start}{'*' * 64}\n{prose}"
    assert masked(f"{start}{line}\n{line}\nAb==\n-----END") == f"{start}{'*' * 64}\n{'*' * 64}\n****\n-----END"

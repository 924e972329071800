"""Generated secrets, in the forms that settings, code and prose give them."""

import json
import random
import string

import pytest

from passdown.text.redaction import Redactor, redact

ALPHANUMERIC = string.ascii_letters + string.digits
MARKS = "!#$%&()*+,-./:;=?@[]^_{|}~"
ANYTHING = ALPHANUMERIC + string.punctuation

FORMS = {
    "DB_PASSWORD=§": ANYTHING,
    "export DB_PASSWORD=§\nDB_USER=app": ANYTHING,
    "DB_PASSWORD_PROD=§": ANYTHING,
    "API_KEY_2=§": ANYTHING,
    "SMTP_PASS=§": ANYTHING,
    "  - MYSQL_ROOT_PASSWORD=§\r\n": ANYTHING,
    **dict.fromkeys(
        [
            "aws_secret_access_key     = §",
            "password:\t§",
            "db:\n  password: §\n  port: 5432",
            "password: |\n  §",
            "<password>§</password>",
            '<add key="ApiKey" value="§" />',
            "**Password:** §",
            "| Password | `§` |",
            'os.environ["DB_PASSWORD"] = "§"',
            'password: str = "§"',
            "define('DB_PASSWORD', '§');",
            'client.setPassword("§");',
            "$config['password'] => '§',",
            "- name: DB_PASSWORD\n  value: §",
            '{"name": "DB_PASSWORD", "value": "§"}',
            '{"command": "export TOKEN=§\\nmake"}',
            '"{\\"clientSecret\\": \\"§\\"}"',
            "spring.datasource.password=§",
            "ENV DB_PASSWORD §",
            "machine example.com login kim password §",
            "login --password § --verbose",
            "PGPASSWORD=§ psql",
            "My API key is § and it works",
            "CREATE USER app IDENTIFIED BY '§';",
            "sshpass -p '§' ssh host",
        ],
        ALPHANUMERIC + MARKS,
    ),
    "postgresql://app:§@db.internal/shop": ALPHANUMERIC + "!#$%&*+-._~@/",
    "Server=db;Password=§;Encrypt=true": ALPHANUMERIC + MARKS.replace(";", ""),
    "> Cookie: theme=dark; sid=§": ALPHANUMERIC,
    "https://example.com/v1?api_key=§&page=2": ALPHANUMERIC + "-_",
}


def generated(alphabet, count):
    chance = random.Random(0)
    return ["".join(chance.choices(alphabet, k=chance.randint(16, 40))) for _ in range(count)]


def leaks(secret, text):
    return any(secret[start : start + 5] in text for start in range(len(secret) - 4))


@pytest.mark.parametrize("form", FORMS)
def test_no_part_of_a_generated_secret_is_left(form):
    for secret in generated(FORMS[form], 200) + generated(ALPHANUMERIC, 50):
        hidden = redact(form.replace("§", secret))
        assert not leaks(secret, hidden), hidden
        assert redact(hidden) == hidden


@pytest.mark.parametrize("form", ["STRIPE_KEY=§", "db_pass: §", "TOKEN_BILLING=§", "?key=§"])
def test_a_doubtful_name_hides_what_looks_generated(form):
    assert redact(form.replace("§", "Zq7xK2mP9vL4nR8t")) == form.replace("§", "[redacted]")
    assert redact(form.replace("§", "orders_2024")) == form.replace("§", "orders_2024")


@pytest.mark.parametrize(
    "form",
    [
        "https://example.com/v1?api_key=§&page=2",
        "Server=db;Password=§;Encrypt=true",
        '{"command": "export TOKEN=§\\nmake","cwd":"src"}',
        "Log in with password=§, then wait.",
        "<password>§</password><user>kim</user>",
        "İstanbul password: §\nport: 5432",
    ],
)
def test_what_surrounds_a_secret_stays(form):
    assert redact(form.replace("§", "Zq7xK2mP9vL4nR8t")) == form.replace("§", "[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD_FILE=/run/secrets/db2",
        "DB_PASSWORD=${DB_PASSWORD:-}",
        "password: ${{ secrets.DB_PASSWORD }}",
        "API_KEY=<your-key>",
        "PWD=/home/kim/a1b2c3",
        "--- PASS: TestLogin2 (0.01s)",
        "token_count=123456 secret_name=prod-db-2",
        'if password == "": fields = ["password", "email"]',
        "password = getpass()",
        "  privateKey: Uint8Array;",
        "def sign(private_key: Ed25519PrivateKey):",
        "const token = await auth.getToken();",
        "self.api_key = config.get('api_key')",
        "CACHE_KEY=a8F3kZ9qL2xW7mN4",
        "Reset the password to continue.",
    ],
)
def test_what_only_mentions_a_secret_is_left_alone(text):
    assert redact(text) == text


def test_a_long_token_is_hidden_whole():
    assert redact("AWS_SESSION_TOKEN=" + "Fw0G" * 600) == "AWS_SESSION_TOKEN=[redacted]"


def test_a_value_is_hidden_before_and_after_the_field_that_names_it():
    value = {"note": "try Zq7xK2mP9v", "env": [{"name": "DB_PASSWORD", "value": "Zq7xK2mP9v"}], "again": "Zq7xK2mP9v"}
    assert "Zq7x" not in json.dumps(Redactor().everywhere(value))

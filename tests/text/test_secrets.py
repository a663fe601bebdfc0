import random

import pytest
from made_up_secrets import BLOCKS, TOKENS, fill, made_up_secrets

from memkit.secrets.finder import MASK, find_secrets, mask_secrets

SECRETS = made_up_secrets(random.Random(1))
WRAPPINGS = [
    "{}",
    "**{}**",
    "_{}_",
    "`{}`",
    "[a](https://h.test/?t={})",
    "notes/{}.md",
    "见{}。",
    '"a\\n{}"',
    "t%3D{}",
]
DISGUISES = [
    lambda token: token.replace("_", "\\_").replace("-", "\\-").replace(".", "\\."),
    lambda token: token.replace("_", "&lowbar;").replace("-", "&#45;").replace(".", "&#x2e;"),
    lambda token: f"&#{ord(token[0])};{token[1:-1]}&#{ord(token[-1])};",
    lambda token: f"{token[:2]}**{token[2:12]}**{token[12:]}",
    lambda token: f"{token[:12]}<!-- -->{token[12:]}",
    lambda token: f"{token[:12]}\u200b{token[12:]}",
]


def made(shape):
    return fill(random.Random(shape), shape)


@pytest.mark.parametrize(("kind", "text", "value"), SECRETS, ids=[kind for kind, *_ in SECRETS])
def test_each_shape_is_one_finding_that_covers_its_value(kind, text, value):
    (found,) = find_secrets(text)
    if kind in BLOCKS:
        assert found == ("private key", 0, len(text))
    else:
        assert text[found.start : found.end] == value


def test_almost_every_made_up_secret_is_found():
    cases = [case for seed in range(40) for case in made_up_secrets(random.Random(seed))]
    assert len([kind for kind, text, value in cases if value in mask_secrets(text)]) < len(cases) / 500


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_markup_around_a_token_does_not_hide_it(wrapping):
    for shape in [*TOKENS.values(), "{L4}_{a32}"]:
        token = made(shape)
        masked = mask_secrets(wrapping.format(token))
        assert token[:8] not in masked, shape
        assert token[-8:] not in masked, shape


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_token_that_rendering_would_restore_is_masked_whole(disguise):
    for shape in [*TOKENS.values(), "{L4}_{a32}"]:
        text = "a\\_b\n\nİ &amp; c {} d\\_e"
        assert mask_secrets(text.format(disguise(made(shape)))) == text.format(MASK), shape


@pytest.mark.parametrize("margin", ["    ", "> ", "> > ", "  - ", "1. ", "# "])
@pytest.mark.parametrize("kind", BLOCKS)
def test_a_nested_key_block_is_masked_to_its_end_and_no_further(kind, margin):
    (block,) = (text for name, text, _ in SECRETS if name == kind)
    text = "".join(f"{margin}{line}\n" for line in block.split("\n"))
    assert mask_secrets(f"{text}\nRotate it yearly.") == f"{margin}{MASK}\n\nRotate it yearly."


@pytest.mark.parametrize(
    "shape",
    [
        "acme_{h40}",
        "acme-{l32}",
        "| Service | User | API key |\n|:-|-|-:|\n| mail | | {a24} |",
        "Host | Пароль\n-|-\ndb | k{a9}7",
        "| **DB password** | admin | `k{a9}7` |",
        "api\\_key: {h32}",
        "MAILER_KEY={h32}",
        "The password is `k{a9}7`",
        "Mot de passe : k{a9}7",
        "credentials: admin:k{a9}7",
        "curl -X POST \\\n  --user 'ci:{a12}' https://h.test",
        "token: {a600}",
    ],
)
def test_relatives(shape):
    text = made(shape)
    assert text.rstrip(" |`").removesuffix("' https://h.test")[-8:] not in mask_secrets(text)


@pytest.mark.parametrize(
    "shape",
    [
        "Fixed in {h40}, see https://github.com/a/b/commit/{h40}",
        "auth: {h12}",
        "plan-{h8}-{h4}-{h4}-{h4}-{h12}",
        "image@sha256:{h64} and sha512-{b86}==",
        "mem_{h32}, toolu_01{a22} and session_01{a22}",
        "lesson-01HZX3K9QW7RT5VB2NM8CD4FGA",
        '"id": "plan-{h32}"',
        "assets/main.{h32}.js and https://notion.so/Plan-{h32}",
        "20260101-090000-retry-the-queue-{h32}",
        "client.getOAuth2AccessTokenForServiceAccount",
        "test_parseHTTP2FrameHeaderWithPadding",
        "auth: OAuth2ClientCredentialsFlow",
        "CACHE_KEY={h32} and sort key: {h32}",
        "ghp_<your token> or acme_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "curl -u user:$TOKEN https://h.test; docker run -u 1000:1000 app",
        "| Host | Password |\n|-|-|\n| db01prod | in the vault |\n\n| a | web01prod |",
        "| RefreshToken | TokenConfiguration.cs:42 |",
        "postgresql://[^:]+:[^@]+@[^/]+",
    ],
)
def test_hashes_ids_names_and_placeholders_are_left_alone(shape):
    assert find_secrets(made(shape)) == []


@pytest.mark.parametrize(
    "place",
    [
        'password: "{}"',
        "DB_PASSWORD={}",
        "| password | {} |",
        "password:\n  {}\nuser: ana",
        "password: |\r\n  {}\r\n",
        "**Password:**\n\n```\n{}\n```",
    ],
)
@pytest.mark.parametrize(
    "value",
    "$ecr3tXk29f %Xk29fjq8Lm $ummer2024 k9(Lm2xQp7z k9[Lm2]xQp7z (k9Lm2xQp7z Größe2024xyz Привет2024 "
    "2024-Winter Xk29fjq8Lm Xk29fjq8Lmß9912 Xk29fjq8€12".split(),
)
def test_a_labelled_password_is_masked_whole_whatever_its_characters(place, value):
    assert mask_secrets(place.format(value)) == place.format(MASK)


@pytest.mark.parametrize(
    "value",
    [
        *"$DB1_PASSWORD $s3Password ${db1pass} %db1pw2% <k9Lm2xQp7z> ~/k9Lm2/xQp7z".split(),
        *'varchar(255) b64decode(s) getPw2(id); env2["PW"] ^[a-zA-Z0-9]{4,}'.split(),
        *"12-character 2048-bit 2024-01-31".split(),
        *["\n  min8chars: true", "\n  argon2opts:\n", "\nS3_BUCKET=shop2024", "\n\nOAuth2 replaced it."],
    ],
)
def test_variables_code_and_the_next_setting_are_no_password(value):
    assert find_secrets(f"password: {value}") == []

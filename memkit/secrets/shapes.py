"""Secrets that are known by their own shape, wherever they stand."""

import re
from collections.abc import Iterator
from functools import cache

from memkit.secrets.values import HEX, Found, is_random, longest_part

UNLISTED = "token"
_START = r"(?<![A-Za-z0-9])"
_END = r"(?![A-Za-z0-9])"
# Kind, literals and pattern. A pattern is compiled and run only if the text has one of its literals.
# Where it has a group, that is the secret.
_ISSUERS = (
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{20,}"),
    ("GitHub token", "github_pat_", r"github_pat_\w{20,}"),
    (
        "GitLab token",
        "glpat- gldt- glrt- glptt-",
        r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w\w(?=\.))?(?:\.\w{9,})?",
    ),
    ("Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{20,}"),
    ("Slack webhook", "hooks.slack.com", r"hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})"),
    ("Discord webhook", "/api/webhooks/", r"/api/webhooks/\d+/([\w-]{40,})"),
    ("Telegram token", ":A", r"(?<!\d)\d{8,12}:A[\w-]{34,}"),
    ("npm token", "npm_", r"npm_[A-Za-z0-9]{20,}"),
    ("PyPI token", "pypi-Ag", r"pypi-Ag[\w-]{40,}"),
    ("Hugging Face token", "hf_", _START + r"hf_[A-Za-z0-9]{30,}"),
    ("AWS key", "AKIA ASIA", _START + r"A[KS]IA[0-9A-Z]{16}" + _END),
    ("AWS key", "ABSK", _START + r"ABSK[A-Za-z0-9+/]{60,}={0,2}"),
    ("Azure key", "Q~", r"[\w~.-]{3}\dQ~[\w~.-]{30,}[\w~-]"),
    ("Google key", "AIza", r"AIza[\w-]{35,}"),
    ("Alibaba key", "LTAI", _START + r"LTAI[A-Za-z0-9]{16,}"),
    ("Cloudflare key", "v1.0-", r"v1\.0-[0-9a-f]{24}-[0-9a-f]{100,}"),
    ("DigitalOcean token", "_v1_", r"do[opr]_v1_[0-9a-f]{40,}"),
    ("Heroku key", "HRKU-", r"HRKU-[\w-]{36,}"),
    ("HashiCorp token", "hvs. hvb.", _START + r"hv[sb]\.[\w-]{60,}"),
    ("HashiCorp token", ".atlasv1.", r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}"),
    ("Groq key", "gsk_", _START + r"gsk_[A-Za-z0-9]{40,}"),
    ("xAI key", "xai-", _START + r"xai-[A-Za-z0-9]{60,}"),
    ("Notion token", "ntn_", _START + r"ntn_[A-Za-z0-9]{40,}"),
    ("Pulumi token", "pul-", _START + r"pul-[0-9a-f]{40,}"),
    ("1Password token", "ops_eyJ", r"ops_eyJ[\w+/-]{60,}={0,3}"),
    ("age key", "AGE-SECRET-KEY-1", r"AGE-SECRET-KEY-1[0-9A-Z]{50,}"),
    ("Databricks token", "dapi", _START + r"dapi[0-9a-f]{32,}(?:-\d)?"),
    ("Sentry token", "sntry", r"sntry[su]_[\w+/=]{40,}"),
    ("Postman key", "PMAK-", r"PMAK-[0-9a-f]{24}-[0-9a-f]{30,}"),
    ("Atlassian token", "ATATT3", r"ATATT3[\w=-]{60,}"),
    ("Twilio key", "SK", _START + r"SK[0-9a-fA-F]{32,}" + _END),
    ("SendGrid key", "SG.", _START + r"SG\.[\w-]{20,30}\.[\w-]{40,}"),
    ("Shopify token", "shp", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),
    ("Stripe key", "k_live_ whsec_", r"(?:[sr]k_live|whsec)_[A-Za-z0-9]{16,}"),
    ("Stripe key", "k_test_", _START + r"[sr]k_test_[A-Za-z0-9]{24,}"),
    # Not a slug, such as `sk-learn-compatible-estimators`.
    (
        "API key",
        "sk-",
        _START + r"sk-(?=[\w-]{0,80}[A-Za-z0-9]{16})(?!(?:[a-z]+-){2,20}[a-z]+\b(?!-))[\w-]{20,}",
    ),
    # The first part ends where another could start, or `eyJ-eyJ-…` would be read once from each.
    (
        "JSON web token",
        "eyJ",
        _START + r"eyJ(?:(?![-_]eyJ)[\w-]){8,}+\.[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]{16,})*",
    ),
)
_BY_LITERAL = {
    literal: (kind, pattern) for kind, literals, pattern in _ISSUERS for literal in literals.split()
}
_ANY_LITERAL = "|".join(map(re.escape, _BY_LITERAL))

# The shape that most issuers share: a prefix, perhaps a mode such as `live`, and a random body.
_UNBROKEN = rf"""(?x){_START}
    (?P<prefix> [A-Za-z][A-Za-z0-9]{{0,11}}+ (?P<joint>[_.-]) (?:[A-Za-z0-9]{{1,8}}+(?P=joint)){{0,2}} )
    (?P<body> [A-Za-z0-9]{{24,}} ) (?:[_-]+[A-Za-z0-9]+ | \.[A-Za-z0-9]{{9,}})* =?=?"""
_URL_SAFE = rf"{_START}(?P<prefix>[A-Za-z][A-Za-z0-9]{{1,7}}+[_.-])(?P<body>[\w-]{{24,}})"
# Hashes and the ids of records and of API objects have that shape too.
_ID_PREFIXES = frozenset(
    """sha sha1 sha224 sha256 sha384 sha512 md5 blake2b blake3 hash digest checksum etag commit rev tree blob git
    id uid uuid guid mem memory fact note obs record rec entry doc chunk event evt trace span task job run build
    cache tmp agent session ses thread conv msg message req request resp call toolu srvtoolu chatcmpl asst file
    user org team prj proj project dpl env acct cus sub price prod pi ch cs""".split()
)
_PUBLIC = ("pk_", "sha1-", "sha256-", "sha384-", "sha512-")
_ULID = re.compile(r"01[0-9A-HJKMNP-TV-Z]{24}", re.IGNORECASE)
_CALLED_AN_ID = re.compile(r"(?i)(?:[/\\@#]|(?:id|hash|sha\d*|digest|commit)[\"'`*:= ]{1,6})$")

_GAP = r"""(?:[\s>"',|#*-]|\+\s|\d+\.\s|<br\ ?/?>)"""  # Line ends, with any quoting, list marks or indent.
_PRIVATE_KEY = rf"""(?x)
    -----BEGIN\ [A-Z0-9\ ]{{0,30}}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?: (?:[^-]|-(?!----)){{16,}}+ -----END\ [A-Z0-9\ ]+-----
      | (?: {_GAP}*+ (?:Proc-Type|DEK-Info|Version|Comment|Hash|Charset): [^\n]{{0,200}}+ ){{0,8}}
        (?: {_GAP}*+ [A-Za-z0-9+/=]{{16,}} )+
        (?: {_GAP}++ [A-Za-z0-9+/=]+ (?=[\ \t]*(?:\n|$)) ){{0,2}}  # a short last line, and PGP's checksum
    )"""

# Every shape above has 20 of these characters in a row. Finding such runs in bytes is many times faster
# than a regular expression, and leaves little text for the patterns.
_IN_TOKEN = bytes(ord("x") if re.match(r"[\w.~:+/=-]", chr(n), re.ASCII) else ord(" ") for n in range(256))
_LONG_RUN = b"x" * 20


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def by_shape(text: str) -> Iterator[Found]:
    if "PRIVATE KEY" in text:
        for match in _compiled(_PRIVATE_KEY).finditer(text):
            yield Found("private key", *match.span())
    marks = text.encode("ascii", "replace").translate(_IN_TOKEN) + b" "
    end = 0
    while (start := marks.find(_LONG_RUN, end)) >= 0:
        end = marks.find(b" ", start)
        yield from _in_run(text, start, end)


def _in_run(text: str, start: int, end: int) -> Iterator[Found]:
    run = text[start:end]
    unbroken = _compiled("[A-Za-z0-9]{12}").search(run)
    if not unbroken and run.islower():
        return  # A path or a slug, as most are.
    if _compiled(_ANY_LITERAL).search(run):
        for literal in filter(run.__contains__, _BY_LITERAL):
            kind, pattern = _BY_LITERAL[literal]
            for match in _compiled(pattern).finditer(text, start, end):
                yield Found(kind, *match.span(match.lastindex or 0))
    if unbroken:
        for pattern in (_UNBROKEN, _URL_SAFE):
            for match in _compiled(pattern).finditer(text, start, end):
                if _is_token(match):
                    yield Found(UNLISTED, *match.span())


def _is_token(match: re.Match[str]) -> bool:
    body = match["body"]
    text = match.string
    part = longest_part(body)
    lead = (match["prefix"] + body[: body.index(part)]).lower()
    if re.split("[_.-]", lead)[-2] in _ID_PREFIXES or lead.startswith(_PUBLIC) or _ULID.fullmatch(part):
        return False
    if not (part.islower() or part.isupper() or part.isdigit()):
        return len(part) >= 12 and is_random(part) and is_random(body)
    # In one case it is as likely a hash, so it must stand alone: not in a slug, a path or a file's name.
    before = text[max(0, match.start() - 16) : match.start()]
    after = text[match.end() : match.end() + 2]
    return (
        match[0] == match["prefix"] + part
        and len(part) >= (32 if HEX.fullmatch(part) else 24)
        and not re.search(r"[A-Za-z0-9][_.-]$", before)
        and not _CALLED_AN_ID.search(before)
        and not re.match(r"[./]\w", after)
        and is_random(part)
    )

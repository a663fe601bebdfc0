"""Credentials in the shapes that issuers use, made from a seed so that none stands in the repository."""

import re
import string

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "u": string.ascii_letters + string.digits + "-_",
    "h": "0123456789abcdef",
    "d": string.digits,
    "L": string.ascii_lowercase,
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + string.digits,
}
# `{a20}` is twenty characters of the alphabet `a`.
TOKENS = {
    "GitHub": "ghp_{a36}",
    "GitHub fine-grained": "github_pat_{a22}_{a59}",
    "GitLab": "glpat-{u20}",
    "GitLab routable": "glpat-{a40}.{a9}",
    "GitLab deploy": "gldt-{a20}",
    "GitLab runner": "glrt-{a20}",
    "GitLab trigger": "glptt-{h40}",
    "Slack": "xoxb-{d12}-{d12}-{a24}",
    "npm": "npm_{a36}",
    "PyPI": "pypi-Ag{u80}",
    "Hugging Face": "hf_{a34}",
    "AWS": "AKIA{U16}",
    "AWS Bedrock": "ABSK{b120}",
    "Google": "AIza{u35}",
    "Anthropic": "sk-ant-api03-{u95}",
    "OpenAI": "sk-{a48}",
    "JSON web token": "eyJ{u30}.eyJ{u60}.{u43}",
    "Azure": "{a3}8Q~{a34}",
    "Alibaba": "LTAI{a20}",
    "DigitalOcean": "dop_v1_{h64}",
    "Heroku": "HRKU-{a60}",
    "Cloudflare": "v1.0-{h24}-{h146}",
    "Groq": "gsk_{a52}",
    "xAI": "xai-{a80}",
    "Stripe": "sk_live_{a24}",
    "Stripe test": "sk_test_{a24}",
    "SendGrid": "SG.{u22}.{u43}",
    "Shopify": "shpat_{h32}",
    "Vault": "hvs.{u95}",
    "Terraform": "{a14}.atlasv1.{a67}",
    "Pulumi": "pul-{h40}",
    "1Password": "ops_eyJ{b260}",
    "age": "AGE-SECRET-KEY-1{U58}",
    "Databricks": "dapi{h32}",
    "Sentry": "sntryu_{h64}",
    "Notion": "ntn_{a46}",
    "Postman": "PMAK-{h24}-{h34}",
    "Atlassian": "ATATT3{u186}",
    "Twilio": "SK{h32}",
    "Telegram": "{d10}:A{u34}",
}
UNLISTED = {
    "unlisted": "{L3}_{a32}",
    "unlisted, with a dash": "{L4}-{a40}",
    "unlisted, with a dot": "{L2}.{a48}",
    "unlisted, with a mode": "{L2}_live_{a32}",
    "unlisted, URL-safe": "{L4}_{u64}",
}
# The value stands between « and ».
PLACED = {
    "Azure storage": "AccountName=shop;AccountKey=«{b86}==»;EndpointSuffix=core.windows.net",
    "Slack webhook": "Post to https://hooks.slack.com/services/«T{U8}/B{U8}/{a24}» on failure.",
    "Discord webhook": "Post to https://discord.com/api/webhooks/{d18}/«{u68}» on failure.",
    "Telegram URL": "Call https://api.telegram.org/bot«{d10}:A{u34}»/getMe first.",
    "URL": "Connect to postgres://app:«{a16}»@db.internal/shop for reports.",
    "curl": "Run `curl -s -u deploy:«{a15}7» https://ci.internal/job` to start it.",
    "bearer": "Send `Authorization: Bearer «{a39}7»` with it.",
    "authorization": "Send `Authorization: token «{h40}»` with it.",
    "encryption key": "Set ENCRYPTION_KEY=«{h64}» first.",
    "auth": 'Docker has {"auth": "«{a38}==»"} in its settings.',
    "credentials": "Staging credentials: «{a24}»",
    "password": "The admin password: «k{a14}7»",
    "AWS secret with a slash": "aws_secret_access_key = «/{b39}»",
    "AWS secret with a plus": "AWS_SECRET_ACCESS_KEY=«+{b39}»",
    "row": "| Setting | Value |\n|---|---|\n| password | «k{a14}7» |",
    "column": "| Host | Password | Note |\n|---|---|---|\n| web | none | new |\n| db | `«k{a14}7»` | old |",
    "Chinese": "数据库密码：«k{a14}7»，别提交",
    "Russian": "Пароль: «k{a14}7»",
    "Japanese": "パスワード：«k{a14}7»",
    "German": "**Passwort:** «k{a14}7»",
    "Spanish": "Contraseña: «k{a14}7»",
}
BLOCKS = {
    "PEM": "-----BEGIN RSA {key}-----\n{b64}\n«{b64}»\n{b22}==\n-----END RSA {key}-----",
    "PEM with headers": (
        "-----BEGIN RSA {key}-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{h32}\n\n«{b64}»\n"
        "-----END RSA {key}-----"
    ),
    "PGP": "-----BEGIN PGP {key} BLOCK-----\nVersion: 2\n\n{b64}\n«{b64}»\n={b4}\n-----END PGP {key} BLOCK-----",
    "PEM with no end": "-----BEGIN OPENSSH {key}-----\n{b70}\n«{b70}»",
    "PGP with no end": "-----BEGIN PGP {key} BLOCK-----\nComment: for releases\n\n{b64}\n«{b64}»",
}


def fill(rng, shape):
    return re.sub(r"\{(\w)(\d+)\}", lambda run: "".join(rng.choices(ALPHABETS[run[1]], k=int(run[2]))), shape)


def made_up_secrets(rng):
    """One `(kind, text, value)` for each shape. The value is in the text, on one line, and must not get out."""
    shapes = {kind: f"Deploys use «{shape}» for now." for kind, shape in (TOKENS | UNLISTED).items()}
    made = []
    for kind, shape in (shapes | PLACED | BLOCKS).items():
        before, value, after = re.split("[«»]", fill(rng, shape.replace("{key}", "PRIVATE KEY")))
        made.append((kind, before + value + after, value))
    return made

"""A small repository with memory, and the words to judge it with."""

from support import commit, note

import memkit

INDEX = ".claude/memory/MEMORY.md"
VERDICTS = "memkit-verdicts.jsonl"
FILES = {
    "CLAUDE.md": "# Shop\n\n## Payments\n\n- A charge is tried 3 times.\n- Passwords use argon2.\n\nBe kind.\n",
    INDEX: "- [Rates](rates.md) on rates\n- Handlers live in `src/api/`.\n",
    ".claude/memory/rates.md": note(
        "Call `load_rates` first.\n\nRates are in cents.", description="On rates"
    ),
    "src/pay.py": "import bcrypt\n\nRETRIES = 3\n\n\ndef load_rates():\n    return {}\n",
    "src/api/users.py": "def users(): ...\n",
    "src/api/orders.py": "def orders(): ...\n",
}
RETRIES = {"file": "src/pay.py", "quote": "RETRIES = 3"}
BCRYPT = {"file": "src/pay.py", "quote": "import bcrypt"}


def make(files=None, folder="shop"):
    commit(folder, FILES | (files or {}), when="2026-01-05")


def row(start, folder="shop"):
    claims = memkit.load(folder).claims()
    return claims[claims.text.str.contains(start, regex=False)].iloc[0]


def verdict(text, word, *evidence, folder="shop", **fields):
    return {"claim": row(text, folder).claim, "verdict": word, "evidence": list(evidence), **fields}


def record(*claims, folder="shop", private=False, **lists):
    return memkit.load(folder).audit(include_private=private).record({"claims": list(claims), **lists})


def messages(*checks, folder="shop"):
    return memkit.load(folder).check(select=checks).message.tolist()

"""Fuzz one of memkit's parsers, for crashes and slow inputs. Needs `pip install atheris`.

    python tools/fuzz.py frontmatter|blocks|jsonl|references|secrets FOLDER [SECONDS]

Each kind of failure is saved in FOLDER with its input, and the run goes on.
"""

import hashlib
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["memkit"]):
    from memkit.markdown import blocks, frontmatter, frontmatter_edit, references
    from memkit.secrets import finder
    from memkit.text import jsontext
    from memkit.text.encoding import decode
    from memkit.text.limits import UnreadableError

# What stands between two of these is repeated, since short inputs never show quadratic time.
STRETCH = "§"
STRETCHED_LENGTH = 20_000
SLOW_SECONDS = 0.25


def read_frontmatter(text):
    frontmatter.parse(text).line_of("name")
    frontmatter_edit.with_fields(text, {"name": "a: b", "tags": ["x"], "type": None})
    frontmatter_edit.with_body(text, "Body")
    frontmatter_edit.requoted(text)


def read_json_lines(text):
    for _, value in jsontext.parse_json_lines(text):
        str(value).encode()
    jsontext.unescape(text).encode()


def read_references(text):
    for reference in references.find_references(text):
        references.is_url(references.file_part(reference.target))


def read_secrets(text):
    end = 0
    for found in finder.find_secrets(text):
        assert end <= found.start < found.end <= len(text)
        end = found.end
    finder.mask_home_paths(finder.without_credentials(text))


# Each parser, and the text that its first inputs are made from.
PARSERS = {
    "frontmatter": (
        read_frontmatter,
        "---\nname: 'a' # c\ntags: [a, \"b\\n\"]\nmetadata:\n  type: x\nl:\n  - k: 1\nd: |\n  t\n---\nBody",
    ),
    "blocks": (
        blocks.split_blocks,
        "# H #\n- a\n  1. b\n\n```\nc\n```\n| a | b |\n|-|-|\n| 1 | \\| |\n\n<!-- c -->\nT\n===\n> q\n<<<<<<< a",
    ),
    "jsonl": (read_json_lines, '[\n{"id": "a\\ud83d", "b": [1, 2.5e3, null]}\n{"id": "b{"id": 3},{}\n]'),
    "references": (read_references, "[a](b%20.md#c) [[d|e]] `f/g.py:1` 见h.md [i](j k.md)\n\n[l]: <m:1>"),
    "secrets": (
        read_secrets,
        "| password | b |\n|-|-|\n| a1b2c3 | ghp\\_aB3&#95; | sk-eyJ.a key: 'a1' curl -u a:b1 x://a:b@c /home/a\n"
        "Authorization: token a1 密码：a\n> -----BEGIN PRIVATE KEY-----\n> A: b\n>\n> aB3dE5gH7jK9mN1pQ3sT5vW7yZ",
    ),
}


def stretched(text):
    parts = text.split(STRETCH, 2)
    if len(parts) == 3 and parts[1]:
        parts[1] *= STRETCHED_LENGTH // len(parts[1])
    return "".join(parts)


def main(name, folder, seconds="600"):
    parse, sample = PARSERS[name]
    corpus = Path(folder, name)
    corpus.mkdir(parents=True, exist_ok=True)
    (corpus / "sample").write_text(sample)
    for n in range(len(sample)):
        (corpus / f"sample-{n}").write_text(STRETCH.join([sample[:n], sample[n], sample[n + 1 :]]))

    def attempt(data):
        start = time.process_time()
        try:
            with suppress(UnreadableError):
                parse(stretched(decode(data)))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            Path(folder, f"{name}-{type(error).__name__}-{place.name}-{place.lineno}").write_bytes(data)
        if time.process_time() - start > SLOW_SECONDS:
            Path(folder, f"{name}-slow-{hashlib.sha256(data).hexdigest()[:8]}").write_bytes(data)

    options = [f"-max_total_time={seconds}", "-max_len=512", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], *options, f"-artifact_prefix={folder}/{name}-", str(corpus)], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Two clones of one remote, as an OACP home or as Overdeck's operator store."""

import shutil

from support import commit, git, note

from memkit.formats.oacp.allowlist import GITIGNORE
from memkit.formats.oacp.sync import OacpPolicy
from memkit.formats.overdeck.sync import OperatorPolicy
from memkit.syncing.session import Session

FACTS = "projects/shop/memory/project_facts.md"
HOME = {
    ".gitignore": GITIGNORE,
    ".oacp-memory-repo": "",
    FACTS: "# Project Facts\n\n- Bill in whole cents.\n",
}
OPERATOR = {"tabs.md": note("Indent every file with tabs.", type="user", description="Use tabs.")}


def two_machines(top, files):
    place = "agent-memory" if FACTS in files else ".overdeck/context/memory"
    here, there = top / "here" / place, top / "there" / place
    commit(here, files)
    git(top, "clone", "-q", "--bare", "--template=", here, "remote.git")
    git(here, "remote", "add", "origin", top / "remote.git")
    shutil.copytree(here, there, symlinks=True)
    return here, there


def sync(root):
    policy = OacpPolicy if root.name == "agent-memory" else OperatorPolicy
    return Session(policy(root)).run(pull=True, push=True, merge=True)


def publish(root, files=None):
    commit(root, files)
    git(root, "push", "-q", "origin", "main")

"""Try memkit's commands on the demo, in the environment that `make lowest` makes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

COMMANDS = [
    "build --demo",
    "check --demo --fail-on never",
    "search --demo invoices",
    "export --demo -o records.csv",
    "export --demo -o records.parquet",
    "curate --demo --diff",
    *(f"notebook {name} --demo --execute" for name in ("tour", "health", "curation", "agents")),
]


def main() -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    from mcp_client import serving

    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"] = folder
        for command in COMMANDS:
            print("memkit", command, flush=True)
            arguments = [sys.executable, "-m", "memkit", *command.split()]
            subprocess.run(arguments, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        print("memkit mcp --demo", flush=True)
        with serving(folder, "--demo") as agent:
            assert agent.json("memory_search", text="invoices")


if __name__ == "__main__":
    main()

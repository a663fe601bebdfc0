import re

FOLDER, SETTINGS = "memories", "config.yaml"
FILES = ("MEMORY.md", "USER.md")
SEPARATOR = re.compile(r"^§$", re.MULTILINE)

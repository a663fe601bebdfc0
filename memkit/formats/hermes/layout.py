import re

FOLDER = "memories"
SETTINGS = "config.yaml"
FILES = ("MEMORY.md", "USER.md")
SEPARATOR = re.compile(r"^§$", re.MULTILINE)

"""The checks on instruction files and definitions."""

from memkit.formats.instructions.health import definitions, files, places, start
from memkit.formats.shared.checker import Checker

CHECKER = Checker(files.CHECKER, places.CHECKER, definitions.CHECKER, start.CHECKER)

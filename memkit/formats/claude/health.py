from memkit.formats.indexed import health
from memkit.formats.shared.checker import Checker

CHECKER = Checker(health.CHECKER)

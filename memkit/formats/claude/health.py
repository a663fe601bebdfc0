from memkit.formats.checker import Checker
from memkit.formats.indexed import health

CHECKER = Checker(health.CHECKER)

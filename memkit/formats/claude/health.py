from memkit.formats.indexed.health import IndexedChecker

CHECKER = IndexedChecker()

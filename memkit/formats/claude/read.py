from memkit.formats.indexed.read import IndexedReader

READER = IndexedReader()

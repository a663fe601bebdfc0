from memkit.formats.indexed.edit import IndexedWriter

WRITER = IndexedWriter()

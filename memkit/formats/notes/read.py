from memkit.formats.contents import File
from memkit.formats.model import Record
from memkit.formats.reader import Reader
from memkit.formats.records import read_note


class NotesReader(Reader):
    def read(self, file: File) -> list[Record]:
        return read_note(file)


READER = NotesReader()

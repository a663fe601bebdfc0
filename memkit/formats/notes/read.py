from memkit.formats.categories import with_category
from memkit.formats.contents import File
from memkit.formats.model import Record
from memkit.formats.reader import Reader
from memkit.formats.records import read_note


class NotesReader(Reader):
    def read(self, file: File) -> list[Record]:
        return list(map(with_category, read_note(file)))


READER = NotesReader()

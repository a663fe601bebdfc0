from memkit.formats.shared.categories import with_category
from memkit.formats.shared.reader import Reader
from memkit.formats.shared.records import read_note
from memkit.model.contents import File
from memkit.model.record import Record


class NotesReader(Reader):
    def read(self, file: File) -> list[Record]:
        return list(map(with_category, read_note(file)))


READER = NotesReader()

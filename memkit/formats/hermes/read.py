from memkit.formats.hermes.layout import FILES, SEPARATOR
from memkit.formats.shared.records import document_blocks, entry_record
from memkit.markdown.blocks import Block
from memkit.model.contents import File
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.person import PROFILE, AssistantReader


class HermesReader(AssistantReader):
    def enters(self, store: Store, folder: str) -> bool:
        return False

    def wants(self, store: Store, path: str) -> bool:
        return path in FILES

    def records(self, file: File) -> list[Record]:
        document_blocks(file)
        records = []
        line = 1
        for part in SEPARATOR.split(file.text):
            text = part.strip()
            if text:
                first = line + part.count("\n", 0, part.index(text))
                block = Block("paragraph", first, first + text.count("\n"), text)
                records.append(entry_record(file, block, "user" if file.path == PROFILE else "note"))
            line += part.count("\n")
        return records


READER = HermesReader()

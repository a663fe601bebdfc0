from datetime import UTC, datetime

from memkit.formats.contents import Contents
from memkit.formats.indexed.read import IndexedReader


class OctoReader(IndexedReader):
    deliberate_rules = False

    def finish(self, contents: Contents) -> None:
        super().finish(contents)
        store = contents.store
        if store.repository is None and store.private:
            # octo's own folders are never cloned, so there a modification time is a real date.
            for record in contents.records:
                if record.shape == "file" and record.date is None and (store.root / record.path).exists():
                    record.updated = datetime.fromtimestamp(
                        int((store.root / record.path).stat().st_mtime), UTC
                    )


READER = OctoReader()

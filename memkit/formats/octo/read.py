from datetime import UTC, datetime

from memkit.formats.indexed.read import IndexedReader
from memkit.model.contents import Contents


class OctoReader(IndexedReader):
    deliberate_rules = False

    def finish(self, contents: Contents) -> Contents:
        contents, store = super().finish(contents), contents.store
        if store.repository is not None or not store.private:
            return contents
        # octo's own folders are never cloned, so there a modification time is a real date.
        undated = {r: store.root / r.path for r in contents.records if r.shape == "file" and r.date is None}
        times = {record: int(path.stat().st_mtime) for record, path in undated.items() if path.exists()}
        return contents.replacing(
            {r: r.but(updated=datetime.fromtimestamp(t, UTC)) for r, t in times.items()}
        )


READER = OctoReader()

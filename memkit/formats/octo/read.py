from datetime import UTC, datetime

from memkit.formats.contents import Contents, File
from memkit.formats.indexed.layout import INDEX
from memkit.formats.indexed.read import IndexedReader, index_entry
from memkit.formats.model import Record
from memkit.formats.octo.rules import Rule, parse_rules
from memkit.formats.records import entry_record
from memkit.text.blocks import Block


class OctoReader(IndexedReader):
    def read_index(self, file: File, blocks: list[Block]) -> list[Record]:
        if file.path != INDEX:
            return super().read_index(file, blocks)
        text = file.text
        lines, rules = text.split("\n"), {rule.line: rule for rule in parse_rules(text)}
        records = [_rule_record(file, rule) for rule in rules.values()]
        for block in blocks:
            span = range(block.line, block.end_line + 1)
            if not any(line in rules for line in span):
                records.append(index_entry(file, block))
                continue
            # octo reads one line of a rule. The lines that it drops are kept as a note.
            rest = [line for line in span if line not in rules and lines[line - 1].strip()]
            starts = [line for line in rest if line - 1 not in rest]
            ends = [line for line in rest if line + 1 not in rest]
            for start, end in zip(starts, ends, strict=True):
                note = "\n".join(line.strip() for line in lines[start - 1 : end])
                records.append(index_entry(file, Block("paragraph", start, end, note, block.headings)))
        return sorted(records, key=lambda record: record.line)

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


def _rule_record(file: File, rule: Rule) -> Record:
    record = entry_record(file, Block("item", rule.line, rule.line, rule.text), rule.kind)
    if rule.kind == "triggered":
        record.tags = list(rule.keywords)
        record.meta["triggers"] = list(rule.keywords)
    return record


READER = OctoReader()

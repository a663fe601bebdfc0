"""Steps that put text right where it stands."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from memkit.claims.passage_keys import has_hidden_lines
from memkit.curate.mending import (
    Rename,
    Replacement,
    files_by_loose_name,
    follow_renames,
    loose_name,
    mend_links,
    path_from,
    replace_cited,
    type_prefix,
)
from memkit.curate.readback import Intent, proving
from memkit.curate.step import Step, suggested
from memkit.curate.suggesting.situation import Situation
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.reader import is_markdown
from memkit.formats.shared.writer import (
    is_fixed,
)
from memkit.markdown.frontmatter_edit import requoted
from memkit.markdown.links import addresses_in
from memkit.markdown.references import file_part
from memkit.model.checks import (
    CODE_CHECKS,
    broken_link,
    false_claim,
    invalid_record,
    missing_name,
    missing_source,
    wrong_version,
)
from memkit.model.finding import Cause
from memkit.model.record import Record
from memkit.privacy.reasons import Privacy
from memkit.text.groups import grouped


def corrections(situation: Situation) -> Iterator[Step]:
    untrue = (f for f in situation.findings if f.is_of(false_claim) or f.check in CODE_CHECKS)
    found = grouped(((finding.uid, finding.line), finding) for finding in untrue)
    for step in situation.correcting:
        passage, correction = step.item
        mends = [f for f in found.get((step.uid, step.line), ()) if f.subject not in correction]
        yield replace(step, mends=mends, private=has_hidden_lines(situation.snapshot, [passage]))


def quotes(situation: Situation) -> Iterator[Step]:
    for finding, _ in situation.about(invalid_record):
        record = situation.snapshot.by_uid.get(finding.uid or "")
        if (
            record
            and finding.cause is Cause.NEEDS_QUOTES
            and not is_fixed(situation.draft.store_of(record), record)
        ):
            yield suggested(
                "quote",
                record,
                "strict YAML readers misread its frontmatter",
                _requote,
                record,
                mends=[finding],
            )


def links(situation: Situation) -> Iterator[Step]:
    broken = grouped(((f.uid, f.subject), f) for f, _ in situation.about(broken_link))
    names = cache(files_by_loose_name)
    written = cache(lambda file: {address.target for address in addresses_in(file.text)})
    for link in situation.snapshot.links:
        record = link.source
        if (record.uid, link.ref) not in broken or link.relation not in ("link", "wikilink"):
            continue
        if record.shape not in ("file", "entry") or is_fixed(situation.draft.store_of(record), record):
            continue
        contents = situation.writable[record.store]
        targets = names(contents).get(loose_name(file_part(link.ref)), [])
        if (
            len(targets) == 1
            and targets != [record.path]
            and link.ref in written(contents.files[record.path])
        ):
            # The line may be about a private note that is gone, and pointing it elsewhere would publish it.
            is_guess = type_prefix(file_part(link.ref)) not in ("", type_prefix(targets[0]))
            is_guess |= contents.files[targets[0]].privacy == Privacy.PERSONAL > record.privacy
            if not is_guess and situation.draft.data(contents.store, targets[0]) is not None:
                reason = f"the link to {link.ref} can only mean {path_from(record.path, targets[0])}"
                step = suggested(
                    "mend",
                    record,
                    reason,
                    mend_links,
                    (link, targets[0]),
                    link.ref,
                    broken[record.uid, link.ref],
                )
                yield replace(step, private=any(r.private for r in contents.records_in(targets[0])))


def renames(situation: Situation) -> Iterator[Step]:
    corrected = {(step.uid, step.line) for step in situation.correcting}
    for finding, contents in situation.about(missing_source):
        record = situation.snapshot.by_uid.get(finding.uid or "")
        if (finding.uid, finding.line) in corrected:
            continue
        if not (record and finding.commit and finding.new_path and is_markdown(record.path)):
            continue
        rename = Rename(record, finding.cited, finding.new_path)
        if rename.is_safe and not is_fixed(contents.store, record):
            reason = f"commit {finding.commit[:7]} moved {finding.cited} to {finding.new_path}"
            yield suggested("rename", record, reason, follow_renames, rename, finding.cited, [finding])


def replacements(situation: Situation) -> Iterator[Step]:
    """Yield a step for each script that git shows to be renamed, and each version that the repository settles."""
    corrected = {(step.uid, step.line) for step in situation.correcting}
    for action, check in (("rename", missing_name), ("update", wrong_version)):
        for finding, contents in situation.about(check):
            record = situation.snapshot.by_uid.get(finding.uid or "")
            if not (record and finding.replacement and is_markdown(record.path)):
                continue
            if (finding.uid, finding.line) not in corrected and not is_fixed(contents.store, record):
                item = Replacement(record, finding.subject, finding.replacement)
                if action == "update" and not item.stands_alone:
                    continue
                reason = (
                    finding.message
                    if action == "update"
                    else f"git shows that `{item.old}` is now `{item.new}`"
                )
                step = suggested(action, record, reason, replace_cited, item, finding.subject, [finding])
                yield replace(step, line=finding.line or 0)


def _requote(draft: Draft, records: list[Record]) -> None:
    for record in records:
        store = draft.store_of(record)
        with proving(draft, Intent([record], keeps_words=True)):
            draft.write(store, record.path, requoted(draft.text(store, record.path)))

"""Whether a piece of evidence may be recorded: it holds, it could fail, and it gives nothing away."""

import os
import posixpath
import re
from functools import cache, cached_property
from pathlib import Path

import msgspec

from memkit.claims.claim import Claim
from memkit.claims.evidence import VERDICT_FILE, Evidence, Tester
from memkit.errors import UsageError
from memkit.markdown.document import line_at
from memkit.model.contents import File, has_private_text
from memkit.secrets.known import mask_by_line, values_in
from memkit.sources.snapshot import Snapshot
from memkit.text.words import clip

_GIVES_A_VALUE = re.compile(r"[=:].*[\w\"')\]]$", re.DOTALL)


class EvidenceRules:
    def __init__(self, whole: Snapshot) -> None:
        self._whole = whole
        self._tester = cache(Tester)
        self._masked = cache(mask_by_line)
        self.secrets: set[str] = set()
        """The secrets in the files that were quoted. The judge has seen them, and might repeat one."""

    def verified(self, claim: Claim, given: Evidence) -> Evidence:
        """Return the evidence as it is to be kept, or raise `UsageError`."""
        evidence = given.well_formed()
        if claim.code is None:
            raise UsageError(
                "its project has no git repository with a commit, so no evidence can be verified"
            )
        if evidence.glob in claim.code.folders:
            evidence = msgspec.structs.replace(evidence, glob=f"{evidence.glob}/**")
        tester = self._tester(claim.code)
        self._refuse_secret(evidence, tester)
        if tester.cannot_read(evidence):
            raise UsageError(f"`{evidence.path}` is over 16 MB, or this clone lacks its contents")
        fault = tester.fault(evidence)
        if fault and evidence.quote and tester.searched_by(evidence):
            raise UsageError(f"{fault}; it must be exact, and of whole words: {clip(evidence.quote, 60)}")
        if fault:
            raise UsageError(fault)
        _refuse_empty_absence(evidence, tester)
        self._refuse_memory(claim, evidence, tester)
        return _as_it_stands(evidence, tester)

    def _refuse_secret(self, evidence: Evidence, tester: Tester) -> None:
        """Refuse a secret. Only its file shows that a bare value, or one line of a key, is one."""
        written = f"{evidence.path}\n{evidence.text}"
        is_secret = self._whole.mask(written) != written
        holder = next(tester.holders(evidence), None)
        if holder and (masked := self._masked(tester.text(holder))) != tester.text(holder):
            self.secrets |= values_in(tester.text(holder))
            is_secret |= not evidence.found_in(masked)
        if is_secret:
            raise UsageError("the evidence holds what looks like a secret; quote another part of the line")

    def _refuse_memory(self, claim: Claim, evidence: Evidence, tester: Tester) -> None:
        """Refuse memory as evidence, unless the claim is about that file. A private one is never named to the team."""
        root = tester.code.repository.root
        named = list(tester.holders(evidence)) if evidence.quote else [evidence.path]
        if evidence.glob and not posixpath.basename(evidence.glob).startswith("*"):
            named += filter(lambda path: self._is_private(root / path), tester.matched_by(evidence))
        own = {(passage.record.store, passage.record.path) for passage in claim.passages}
        for path in named:
            file = self._memory_files.get(root / path)
            if path.endswith(VERDICT_FILE) or (self._is_private(root / path) and not claim.is_private):
                raise UsageError("verdicts and private memory are no evidence; give some from the code")
            if file and (file.store.name, file.path) in own and not evidence.absent:
                raise UsageError("the claim's own file is no evidence; give some from the code")
            if file and evidence.quote and not _is_about(claim, path):
                raise UsageError(
                    f"`{path}` is memory too, and so no evidence; report a conflict, or quote the code"
                )

    def _is_private(self, path: Path) -> bool:
        return path in self._memory_files and self._memory_files[path].once(has_private_text)

    @cached_property
    def _memory_files(self) -> dict[Path, File]:
        return {file.store.root / file.path: file for file in self._whole.files}


def _is_about(claim: Claim, path: str) -> bool:
    """Tell whether a claim names a file, or the folder that gives a skill its name."""
    folder, name = posixpath.split(path)
    names = (name.partition(".")[0], posixpath.basename(folder) if name == "SKILL.md" else "")
    return any(name and name in claim.passages[0].text for name in names)


def _refuse_empty_absence(evidence: Evidence, tester: Tester) -> None:
    """Refuse the absence of what git would not list even if it were there."""
    code = tester.code
    path = evidence.missing
    if evidence.count == 0:
        path = re.sub(r"[*?]+", "x", evidence.glob)
    if not path:
        return
    is_unseen = os.path.lexists(code.repository.root / path) or code.is_out_of_sight(path)
    if is_unseen or code.repository.ignored([path, f"{path}/"]):
        raise UsageError(f"git does not keep track of `{evidence.path}`, so its absence shows nothing")


def _as_it_stands(evidence: Evidence, tester: Tester) -> Evidence:
    """Note a quote's line, and whatever else is now true of it and should stay so."""
    if not evidence.quote:
        return evidence
    text = tester.text(next(tester.holders(evidence)))
    stricter = {"in_code": True, "ends_value": bool(_GIVES_A_VALUE.search(evidence.quote.strip()))}
    for name, value in stricter.items():
        candidate = msgspec.structs.replace(evidence, **{name: value})
        if candidate.found_in(text):
            evidence = candidate
    found = evidence.found_in(text)
    if found and evidence.file:
        return msgspec.structs.replace(evidence, line=line_at(text, found.start))
    return evidence

"""What an audit's verdicts come to, now that their evidence has been tested again."""

from collections.abc import Iterator

from memkit.checks.survey import CommonChecker, Survey
from memkit.claims.causes import Cause, causes_of
from memkit.claims.claim import RECHECK, Claim, Claims
from memkit.claims.passage_keys import has_hidden_lines, is_shared
from memkit.claims.verdict_file import FALSE
from memkit.formats.shared.checker import quoted
from memkit.git.command import GitError
from memkit.markdown.plain_text import flattened
from memkit.model.checks import CODE_CHECKS, Findings, false_claim, git_failure, recheck
from memkit.model.finding import Finding, Side
from memkit.model.passages import Passage
from memkit.text.groups import grouped
from memkit.text.words import clip, count, listing, one_line

CHECKER = CommonChecker()
_NOT_TESTED = "the evidence for its claims was not tested"


@CHECKER.memory.adds_to(false_claim)
def _false_claims(survey: Survey) -> Findings:
    try:
        judged = survey.claims.judged
    except GitError as error:
        yield git_failure(survey.snapshot.stores[0].store, _NOT_TESTED, error)
        return
    for claim in judged:
        if claim.verdict and claim.state == FALSE:
            places = listing(
                [quoted(place) for place in dict.fromkeys(e.place for e in claim.verdict.evidence)], 3
            )
            message = f"{_excerpt(claim)} is false. {claim.reason} Checked against {places}"
            message = one_line(f"{message} by {claim.verdict.judge} on {claim.verdict.day}")
            for passage in claim.passages:
                private = has_hidden_lines(survey.snapshot, [passage])
                yield false_claim.at(
                    passage.record, message, line=passage.line, subject=claim.key, private=private
                )


def _excerpt(claim: Claim) -> str:
    return f'"{clip(flattened(claim.passages[0].text[:400]), 90)}"'


@CHECKER.view.adds_to(recheck)
def _changed_evidence(survey: Survey) -> Findings:
    """Report each cause once. A public view is told only of its own passages."""
    whole = survey.claims.whole
    try:
        judged = survey.claims.judged
        causes = dict(_causes([claim for claim in judged if claim.state == RECHECK]))
    except GitError as error:
        if not survey.snapshot.is_view:
            yield git_failure(whole.stores[0].store, _NOT_TESTED, error)
        return
    places = [(claim, passage) for claim in judged for passage in _shown(claim, survey)]
    # A finding that tells of a private passage is withheld from a log, and the others must not go with it.
    by_cause = grouped(((c.top, causes[c], is_shared(whole, p)), (c, p)) for c, p in places if c in causes)
    for (_, cause, is_for_team), members in by_cause.items():
        yield _recheck(cause, members, private=not is_for_team and not survey.snapshot.is_view)
    for members in grouped(((c.top, c.is_private), (c, p)) for c, p in places if c.is_untested).values():
        store = survey.snapshot.by_name[members[0][1].record.store].store
        untested = count(len(dict(members)), "verdict")
        message = f"the evidence for {untested} was not tested, because the code is not at hand"
        fix = "Set `code = true` in a remote's [[source]], or use a full clone."
        yield recheck.at(store, message, fix=fix, subject="untested")


def _shown(claim: Claim, survey: Survey) -> list[Passage]:
    if not survey.snapshot.is_view:
        return claim.passages
    visible = (passage for passage in claim.passages if passage.record.uid in survey.snapshot.by_uid)
    return [passage for passage in visible if not has_hidden_lines(survey.claims.whole, [passage])]


def _causes(claims: list[Claim]) -> Iterator[tuple[Claim, Cause | None]]:
    """Yield each claim with the cause of its first broken evidence. Verdicts that disagree have none."""
    for code, members in grouped((claim.code, claim) for claim in claims).items():
        first = {c: (c.broken[0][0], c.verdict.commit) for c in members if c.broken and c.verdict}
        causes = causes_of(code, first.values()) if code and first else {}
        yield from ((claim, causes[first[claim][0]] if claim in first else None) for claim in members)


def _recheck(cause: Cause | None, members: list[tuple[Claim, Passage]], private: bool) -> Finding:
    claims = list(dict(members))
    first, *others = (passage for _, passage in members)
    subject = _excerpt(claims[0]) + " was" if len(claims) == 1 else f"{len(claims):,} claims were"
    if cause is None:
        message = f"{subject} judged both to hold and to be false"
    else:
        places = dict.fromkeys(claim.broken[0][0].place for claim in claims)
        message = (
            f"{subject} checked against {listing([quoted(place) for place in places], 3)}, {_told(cause)}"
        )
    if others:
        message += f"; see also {listing([f'{p.record.path}:{p.line}' for p in others])}"
    return recheck.at(
        first.record,
        message,
        line=first.line,
        others=tuple(passage.record.uid for passage in others),
        sides=tuple(Side(passage.record.uid, passage.line) for passage in (first, *others)),
        subject=cause.commit if cause and cause.commit else " ".join(sorted(claim.key for claim in claims)),
        commit=cause.commit if cause else "",
        private=private,
    )


def _told(cause: Cause) -> str:
    if cause.commit:
        return f"which commit {cause.commit[:7]} changed on {cause.day}"
    if cause.is_uncommitted:
        return "which an uncommitted edit changed"
    return "which has since changed"


def without_overruled(findings: list[Finding], claims: Claims) -> list[Finding]:
    """Leave out what the checks of the code guessed about a passage, where its judge knew better."""
    if not any(finding.check in CODE_CHECKS for finding in findings):
        return findings
    try:
        at = grouped(((p.record.uid, p.line), claim) for claim in claims.judged for p in claim.passages)
    except GitError:
        return findings

    def is_overruled(finding: Finding, claim: Claim) -> bool:
        return claim.verdict is not None and not claim.is_open and finding.subject in claim.verdict.despite

    return [
        finding
        for finding in findings
        if finding.check not in CODE_CHECKS
        or not any(
            is_overruled(finding, claim) for claim in at.get((finding.uid or "", finding.line or 0), ())
        )
    ]

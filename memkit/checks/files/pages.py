"""The check on a team's own docs folder."""

from dataclasses import replace

from memkit.checks.survey import CommonChecker, Survey
from memkit.formats.shared.reader import is_markdown
from memkit.model.checks import Findings
from memkit.model.finding import Finding
from memkit.privacy.marks import Mark
from memkit.privacy.reasons import IGNORED, MARKED, Reason
from memkit.sources.pages import Pages, docs_folders, mark_of_page
from memkit.storage.files import files_below

CHECKER = CommonChecker()


@CHECKER.memory(
    "error",
    "`docs/notes/pay.md` with `private: true`, beside a mkdocs.yml",
    fix="Move it out of the docs folder. Only memkit's own plugin leaves it out of a site.",
)
def private_page(survey: Survey) -> Findings:
    """A private record or page lies in a folder that a site generator publishes."""
    for folder in docs_folders(survey.snapshot):
        pages = Pages(survey.snapshot, folder)
        # The generators pass over dotted folders.
        for path in files_below(folder, skips=lambda name: name.startswith(".") or name == "node_modules"):
            real = path.resolve()
            files = [file for _, _, file in pages.in_stores(real) if file]
            if not (files or is_markdown(path.name)) or not (reason := pages.why_private(real)):
                continue
            name = path.relative_to(folder.parent).as_posix()
            message = f"{name} lies among the pages that a site generator publishes, but {reason.text}"
            if files:
                yield private_page.at(files[0], message, private=True, subject=name)
            else:
                finding = private_page.at(None, message, private=True, outside=path, subject=name)
                yield _with_way_to_publish(finding, reason, mark_of_page(real))


def _with_way_to_publish(finding: Finding, reason: Reason, mark: Mark | None) -> Finding:
    """Add to a finding how the page could be published.

    A page that nobody plainly called private is left out all the same, but it is only a warning.
    """
    if reason == IGNORED:
        fix = "If a build makes it, list it as `generated` under [site] in memkit.toml."
        return replace(finding, severity="warning", fix=f"{finding.fix} {fix}")
    if mark is None or mark.reason != reason or reason == MARKED:
        return finding
    fix = f"{finding.fix} If it is for everyone, put `private: false` in its frontmatter."
    return replace(finding, severity="warning" if mark.doubt else finding.severity, fix=fix)

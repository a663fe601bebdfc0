"""Health: findings grouped as `memkit check` groups them, and all of them by check, store and project."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memkit.checks.catalogue import all_checks
from memkit.display.templates import render
from memkit.model.finding import Finding
from memkit.publish.model import urls, wording
from memkit.publish.model.projects import Project
from memkit.publish.model.remarks import Remark, Remarks
from memkit.publish.model.site_model import Page
from memkit.publish.pages.paging import paginate
from memkit.reports.overview import Overview
from memkit.text.groups import grouped


def health_pages(remarks: Remarks, projects: Mapping[str, Project]) -> Iterator[Page]:
    model = remarks.model
    about = {name: check.description for name, check in all_checks().items()}

    def by_fix(findings: Sequence[Finding]) -> dict[str, list[Remark]]:
        return grouped((finding.fix, remarks.of(finding)) for finding in findings)

    def overview() -> str:
        groups = [
            (severity, check, total, by_fix([finding for finding, _ in shown]))
            for (severity, check), shown, total in Overview(
                [(f, False) for f in model.findings], {}, bool, False
            ).groups()
        ]
        stores = sorted(model.health.values(), key=lambda row: row.score)
        return render(
            "site/health.html",
            groups=groups,
            stores=stores,
            about=about,
            wording=wording,
            places=model.places,
            urls=urls,
            left_out=model.publication.left_out,
        )

    def listing(findings: Sequence[Finding], values: dict[str, Any]) -> str:
        checks = grouped(((finding.severity, finding.check), finding) for finding in findings)
        groups = [(*key, 0, by_fix(same)) for key, same in checks.items()]
        return render("site/findings.html", groups=groups, about=about, wording=wording, **values)

    yield Page("health.html", "Health", overview)
    for check, findings in grouped((finding.check, finding) for finding in model.findings).items():
        yield from paginate(urls.list_url("check", check), check, findings, listing)
    by_store = grouped((finding.store, finding) for finding in model.findings)
    for name, place in model.places.items():
        yield from paginate(
            urls.store_url(name, "health"), f"Health of {place}", by_store.get(name, []), listing
        )
    for name, project in projects.items():
        yield from paginate(urls.project_url(name, "health"), f"Health of {name}", project.findings, listing)
        for task in project.tasks:
            url = urls.project_url(name, f"health-{task.check}")
            yield from paginate(url, f"{wording.task_of(task.check)} in {name}", task.findings, listing)

"""Runs the checks that hold for every format. Each subject has a folder.

A check is a decorated test, here or in a format's `health.py`. The function names it, its docstring describes
it, and `make reference` puts it in the manual:

    @CHECKER.record("note", "a claim of 1,200 characters", fix="Shorten it.")
    def long_claim(record: Record) -> Findings:
        "A claim of over 1,000 characters."
        if len(record.summary) > 1000:
            yield long_claim.at(record, f"the claim has {len(record.summary):,} characters")

The decorator says whether the test is given each `record`, `file` or `store`, or the whole `memory`. Code that
must know more of a finding reads its fields, such as `cause`, and never its message.
"""

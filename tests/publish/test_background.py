import os
from functools import partial

import pytest

from memkit.publish.build.background import in_background


@pytest.mark.parametrize("number", [3, 1000])
def test_every_job_gives_its_result_once(number):
    with in_background([partial(abs, -n) for n in range(number)]) as results:
        assert sorted(results) == list(range(number))


def test_an_error_in_any_job_reaches_the_caller(tmp_path):
    jobs = [partial(os.stat, tmp_path / "absent"), *[os.getpid] * 1000]
    with pytest.raises(FileNotFoundError), in_background(jobs) as results:
        list(results)

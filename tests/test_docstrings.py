"""`memory.search?` is a notebook user's manual, so it names every parameter and has an example that runs."""

import doctest
import inspect
import re

import pytest

import memkit


def public_objects():
    for name in memkit.__all__:
        value = getattr(memkit, name)
        if inspect.isclass(value) and issubclass(value, Exception):
            continue
        yield name, value
        if not inspect.isclass(value):
            continue
        for member, item in inspect.getmembers(value, inspect.isfunction):
            if not member.startswith("_"):
                yield f"{name}.{member}", item


PUBLIC = dict(public_objects())


class AnyOutputUnlessGiven(doctest.OutputChecker):
    """Most examples give a table, which is too long to print in a docstring."""

    def check_output(self, want, got, optionflags):
        return not want or super().check_output(want, got, optionflags)


@pytest.mark.parametrize("name", [name for name in PUBLIC if inspect.isfunction(PUBLIC[name])])
def test_every_parameter_is_documented(name):
    text = inspect.getdoc(PUBLIC[name]).partition(">>>")[0]
    parameters = set(inspect.signature(PUBLIC[name]).parameters) - {"self"}
    if "Args:" in text or len(parameters) > 2:
        listed = re.findall(r"^    (\S[^:\n]*):", text.partition("Args:")[2], re.MULTILINE)
        assert set(re.findall(r"\w+", " ".join(listed))) == parameters
    else:
        assert parameters <= set(re.findall(r"`(\w+)", text))


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, demo, monkeypatch):
    monkeypatch.setenv("MEMKIT_CACHE_DIR", str(demo._snapshot.request.here.parent))
    names = {"memkit": memkit, "memory": demo}
    test = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), names, name, None, 0)
    assert test.examples
    assert not doctest.DocTestRunner(AnyOutputUnlessGiven()).run(test).failed

import pytest

from examples.frameworks.scripted_model import ScriptedModel
from tests.adapters.frameworks import FRAMEWORKS, IN_CREWAI_ENVIRONMENT
from tests.adapters.stage import Stage

_FOR_ANY_ENVIRONMENT = ("test_conformance.py", "test_differential.py", "test_examples.py", "test_surface.py")


def pytest_ignore_collect(collection_path):
    name = collection_path.name
    if name.startswith("test_") and name not in _FOR_ANY_ENVIRONMENT and ("crewai" in name) != IN_CREWAI_ENVIRONMENT:
        return True
    return None


def pytest_collection_modifyitems(items):
    """A scenario that no framework in this environment can play is not a skipped test."""
    items[:] = [item for item in items if not ("stage" in getattr(item, "fixturenames", ()) and "NOTSET" in item.name)]


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*features, modes, only, alone): the frameworks that a scenario is for")


def pytest_generate_tests(metafunc):
    """A scenario runs in each framework that can play it: in each mode with Passdown, and once without."""
    if "stage" not in metafunc.fixturenames:
        return
    marks = list(metafunc.definition.iter_markers("needs"))
    needs = {feature for mark in marks for feature in mark.args}
    options = {name: value for mark in marks for name, value in mark.kwargs.items()}
    cases = {}
    for framework in FRAMEWORKS:
        has = set(framework.has.split())
        if not needs <= has or options.get("only", framework.id) != framework.id:
            continue
        modes = [mode for mode in framework.modes if mode in options.get("modes", framework.modes)] or framework.modes[
            :1
        ]
        plays = [(mode, True) for mode in modes] + [(modes[0], False)] * options.get("alone", "only" not in options)
        hows = [how for how in ("transfer", "delegate") if how in has] if "how" in metafunc.fixturenames else [None]
        for how in hows:
            for mode, guarded in plays:
                name = "-".join(filter(None, [framework.id, how, mode if guarded else "alone"]))
                cases[name] = (framework, mode, guarded, how)
    metafunc.parametrize("case", cases.values(), ids=cases.keys())


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture
def stage(case, model, tmp_path):
    played = Stage(*case[:3], model, tmp_path)
    yield played
    played.close()


@pytest.fixture
def how(case):
    """`transfer` or `delegate`."""
    return case[3]

import pytest
from support import BUILD, run


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """The demo's sequence: img/1.jpg to 100.jpg, and groundtruth_rect.txt."""
    folder = tmp_path_factory.mktemp("rendered")
    run(BUILD / "faftrack-demo", folder)
    return folder


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
    )
    print(f"{skipped} skipped\n{passed} passed, {failed + errors} failed")

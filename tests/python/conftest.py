import os

import pytest
import torch

from support import BUILD, FRAMES, excerpt, run, track

# These networks are small, and PyTorch's spinning threads crawl on a busy machine.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)

# These start first, so that no worker is left alone with one of them at the end.
LONG_FILES = {"doctest", "wheel", "planted_faults", "tracking", "training", "convert", "library"}
LONG_FILES |= {"docs", "fine_tuning", "ui", "video"}


@pytest.fixture(autouse=True)
def own_gpu_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """The demo's sequence: img/1.jpg to 100.jpg, and groundtruth_rect.txt."""
    folder = tmp_path_factory.mktemp("rendered")
    run(BUILD / "faftrack-demo", folder)
    return folder


@pytest.fixture
def clip(rendered, tmp_path):
    return excerpt(rendered, tmp_path / "a clip, é", FRAMES)


@pytest.fixture(scope="session")
def clean(rendered, tmp_path_factory):
    return track(excerpt(rendered, tmp_path_factory.mktemp("clean"), FRAMES))


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in LONG_FILES)


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):  # The main process counts for all workers.
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
    )
    print(f"{skipped} skipped\n{passed} passed, {failed + errors} failed")

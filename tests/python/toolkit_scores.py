"""Asks the got10k and VOT toolkits for their scores. It runs in their own environment."""

import contextlib
import json
import os
import sys
import tempfile
from pathlib import Path


def stay_offline(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise RuntimeError("a toolkit tried to use the network")


def got10k(kind, dataset, results):
    from got10k import datasets, experiments

    # It would fetch, or insist on, the sequences that a tiny data set lacks.
    for partial in (datasets.OTB, datasets.TColor128, datasets.UAV123):
        partial._download = partial._check_integrity = lambda *_: None
    experiment = getattr(experiments, f"Experiment{kind}")(dataset)
    experiment.result_dir, name = os.path.split(results)
    experiment.plot_curves = lambda *_: None
    with tempfile.TemporaryDirectory() as experiment.report_dir:
        return experiment.report([name])[name]


def vot(dataset, results, low, high):
    """The analyses of the VOT2018 stack, on a workspace's results."""
    from vot.analysis.supervised import AverageAccuracyRobustness, EAOScore
    from vot.dataset import load_dataset
    from vot.experiment.multirun import SupervisedExperiment
    from vot.tracker import Tracker
    from vot.workspace.storage import LocalStorage

    with tempfile.TemporaryDirectory() as workspace:
        Path(workspace, "results").mkdir()
        Path(workspace, "results/tracker").symlink_to(results)
        storage = LocalStorage(workspace)
        experiment = SupervisedExperiment("baseline", storage, repetitions=15)
        arguments = experiment, [Tracker("tracker", "", "none")], list(load_dataset(dataset))
        accuracy, failures, *_ = AverageAccuracyRobustness().run(*arguments)[0, 0]
        (eao,) = EAOScore(low=low, high=high).run(*arguments)[0, 0]
    return {"accuracy": float(accuracy), "failures": float(failures), "eao": eao}


def vot_binary(results):
    """Turns text trajectories into the form that the toolkit writes by default."""
    from vot.region.io import read_trajectory, write_trajectory

    for path in Path(results).rglob("*.txt"):
        write_trajectory(str(path.with_suffix(".bin")), read_trajectory(str(path)))
        path.unlink()


if __name__ == "__main__":
    sys.addaudithook(stay_offline)
    os.environ.update(MPLBACKEND="agg", NUMBA_OPT="0")  # Compiling takes longer than running.
    with contextlib.redirect_stdout(sys.stderr):
        answers = [globals()[name](*arguments) for name, *arguments in json.loads(sys.argv[1])]
    print(json.dumps(answers))

"""The VOT toolkit as a TraX client. It runs in the toolkits' environment.

It calls the toolkit's library, because the `vot` command looks for updates online.
Usage: vot_client.py WORKSPACE TRACKER
"""

import json
import sys

from vot.experiment import run_experiment
from vot.tracker import ObjectStatus
from vot.workspace import Workspace


def after_a_reset(tracker, sequence):
    """Tracks two frames, starts again on the third, and gives the boxes after that."""
    with tracker.runtime() as runtime:
        runtime.initialize(sequence.frame(0), [ObjectStatus(sequence.groundtruth(0), {})])
        runtime.update(sequence.frame(1), [])
        runtime.initialize(sequence.frame(2), [ObjectStatus(sequence.groundtruth(2), {})])
        states = [runtime.update(sequence.frame(i), [])[0] for i in range(3, len(sequence))]
    return [[s.region.x, s.region.y, s.region.width, s.region.height] for [s] in states]


workspace = Workspace.load(sys.argv[1])
[tracker] = workspace.registry.resolve(sys.argv[2], storage=workspace.storage.substorage("results"))
for experiment in workspace.stack:
    run_experiment(experiment, tracker, workspace.dataset)
print("\n" + json.dumps(after_a_reset(tracker, workspace.dataset["rectangle"])))

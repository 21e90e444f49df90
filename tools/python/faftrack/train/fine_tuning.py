"""Adapts a model to a user's clips, with no recipe: trains, scores and calibrates it."""

import hashlib
import json
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

import faftrack
from faftrack.convert.drafts import write_whole
from faftrack.convert.model_file import Weights, write_model
from faftrack.convert.reader import read_weights
from faftrack.nets.faf import FafNet
from faftrack.nets.histogram import OctaveHistograms
from faftrack.train.benchmarks import Clip, evaluate, tracks_of
from faftrack.train.calibration import overlaps, refit_score
from faftrack.train.recipe import Recipe, Source
from faftrack.train.run import Run

DEFAULT_STEPS = 400
_HELD_BACK_ONE_IN, _MOST_HELD_BACK = 5, 20
_START_EVERY = 100
_RECORD = "fine-tuning.json"


def _claim(folder: Path) -> None:
    """An empty record marks the folder as ours, even if this run stops at the data."""
    if (folder / _RECORD).exists():
        return
    if folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder}: it holds other files; give a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(folder / _RECORD, b"{}")


def _record_origin(folder: Path, start: str, clips: list[Clip], steps: int) -> None:
    """A checkpoint is carried on only from the same model and labels, on the same schedule."""
    labels = json.dumps([[clip["name"], clip["numbers"], clip["boxes"]] for clip in clips])
    origin = {
        "model": faftrack.Model(start).fingerprint,
        "labels": hashlib.sha256(labels.encode()).hexdigest(),
        "steps": steps,
    }
    recorded = json.loads((folder / _RECORD).read_bytes())
    changed = [name for name, value in origin.items() if recorded.get(name) != value]
    if changed and (folder / "checkpoint.pt").exists():
        raise ValueError(f"{folder}: its run differs in its {changed[0]}; give a new folder")
    write_whole(folder / _RECORD, json.dumps(origin).encode())


def _hold_back(clips: list[Clip], data: Path) -> list[str]:
    """A trial starts from one box and is scored on the others, so one key is no test."""
    tracks = list(tracks_of(clips))
    scenes = {track.scene for track in tracks}
    tests = {track.scene for track in tracks if len(track.sightings) > 1}
    if len(scenes) < 2 or not tests:
        raise ValueError(
            f"{data}: fine-tuning needs two clips with a target of 16 pixels or more, and several "
            f"boxes in the one to test on; it has {len(scenes)}, and {len(tests)} with several"
        )
    count = min(max(len(scenes) // _HELD_BACK_ONE_IN, 1), _MOST_HELD_BACK)
    return sorted(sorted(tests, key=lambda name: (zlib.crc32(name.encode()), name))[:count])


def _recipe(start: Path, frames: Path, data: Path, held_back: list[str], steps: int) -> Recipe:
    """Only the head learns. A few clips would make the features and the embedding forget."""
    net, parameters = read_weights(start).net, faftrack.Model(start).parameters
    if not isinstance(net, FafNet | OctaveHistograms):
        raise ValueError("the AlexNet trunk cannot be trained")
    side = int(parameters["crop_side"])
    return Recipe(
        net.architecture,
        [Source("clips", str(frames), str(data), 1)],
        steps,
        bfloat16=False,
        held_back=held_back,
        start_from=str(start),
        train_backbone=False,
        frozen_heads=["identity"],
        learning_rate=3e-4,
        warmup_steps=steps // 20,
        decay_steps=steps,
        batch_norm_steps=0,
        crop_sides=(160, 128, 192) if isinstance(net, FafNet) else (side,),
        batch_pixels=400_000,
        target_side=min(max(side / parameters["search_factor"], 16), 80),
    )


def _score(model: Path, data: Path, clips: list[Clip], results: Path) -> float:
    shutil.rmtree(results, ignore_errors=True)
    names = [f"--sequences={clip['name']}" for clip in clips]
    flags = "--starts", _START_EVERY, "--model", model, "--out", results, "--json"
    scores = json.loads("".join(evaluate(data, *names, *flags)))
    if not scores or scores[0]["auc"] is None:
        raise ValueError(f"{data}: the clips held back have no second box within a trial's reach")
    return float(scores[0]["auc"])


def _calibrated(weights: Weights, model: Path, clips: list[Clip], results: Path) -> Weights:
    scores, boxes, truths = [], [], []
    for clip in clips:
        truth = dict(zip(clip["numbers"], clip["boxes"], strict=True))
        for trial in (results / "starts" / clip["name"]).glob("*.jsonl"):
            for row in map(json.loads, trial.read_bytes().splitlines()[1:]):
                if row["status"] != "lost" and row["frame"] in truth:
                    scores.append(row["score"])
                    boxes.append(row["box"])
                    truths.append(truth[row["frame"]])
    found, wanted = (np.array(rows, float).reshape(-1, 4) for rows in (boxes, truths))
    fitted = refit_score(
        faftrack.Model(model).parameters, np.array(scores), overlaps(found, wanted) > 0.5
    )
    return replace(weights, parameters=weights.parameters | fitted)


def fine_tune(
    start: str, data: Path, folder: Path, steps: int, device: torch.device, workers: int
) -> None:
    """`start` is a built-in model's name or a model file. It ends in folder/model.safetensors."""
    _claim(folder)
    copy, frames = folder / "start.safetensors", folder / "frames"
    clips = [json.loads(line) for line in evaluate(data, "--describe", "--out", frames)]
    held_back = _hold_back(clips, data)
    _record_origin(folder, start, clips, steps)
    write_whole(copy, faftrack.Model.builtin_file(start) or Path(start).read_bytes())
    footage = {clip["footage"] for clip in clips if clip["name"] in held_back}
    apart = [clip for clip in clips if clip["footage"] in footage]
    print(f"Training on {len(clips) - len(apart)} of {len(clips)} clips.")
    print("Held back:", ", ".join(clip["name"] for clip in apart), flush=True)
    tests = [clip for clip in apart if sum(box[2] is not None for box in clip["boxes"]) > 1]
    before = _score(copy, data, tests, folder / "before")

    recipe = _recipe(copy, frames, data, held_back, steps)
    Run(recipe, Path(), folder, device).train(workers)
    weights = replace(read_weights(copy), net=read_weights(folder / "checkpoint.pt").net)
    model = folder / "model.safetensors"
    write_whole(model, write_model(weights))
    after = _score(model, data, tests, folder / "after")
    write_whole(model, write_model(_calibrated(weights, model, tests, folder / "after")))

    print(f"AUC on the clips held back: {before:.3f} before, {after:.3f} after.")
    if after <= before:
        print(f"That is no gain, so stay with --model {start}, or label more clips.")
    print(f"Wrote {model}, with its score fitted to those clips.")

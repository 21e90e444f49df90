"""A run's measures, as rows of JSON and as curves."""

import json
from pathlib import Path

from matplotlib.figure import Figure


class Log:
    """Appends to log.jsonl, so a resumed run's curves are whole."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._rows, self._curves = folder / "log.jsonl", folder / "curves.png"

    def add(self, step: int, part: str, measures: dict[str, float]) -> None:
        with self._rows.open("a") as file:
            print(json.dumps({"step": step, "part": part, **measures}), file=file)

    def draw_curves(self) -> None:
        rows = [json.loads(line) for line in self._rows.read_text().splitlines()]
        names = [name for name in rows[-1] if name not in ("step", "part")]
        figure = Figure(figsize=(3.4 * len(names), 3), layout="constrained")
        for column, name in enumerate(names):
            axes = figure.add_subplot(1, len(names), column + 1, title=name, xlabel="step")
            for part in ("train", "held_back"):
                chosen = [row for row in rows if row["part"] == part and name in row]
                steps, values = [row["step"] for row in chosen], [row[name] for row in chosen]
                axes.plot(steps, values, ".-", label=part)
        figure.axes[0].legend()
        figure.savefig(self._curves)

// The ruler, and for each target its name and a lane of its keys and statuses.

import { clamp, colourOf, drag, find, fromTemplate, magnification } from "./common.js";

const INSET = 14; // So that a key on the first frame shows whole.
const LEAST_SPAN = 20;
const SNAP = 6; // Pixels from a key within which a click goes to it.
// In the order of drawing, so that one bad frame shows among thousands. Heights tell them apart
// without their colours.
const BAR_HEIGHTS = { pending: 6, tracked: 6, uncertain: 12, lost: 18 };

const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function cleared(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

export class Timeline {
  #ruler = find("#ruler canvas");
  #page;
  #frames;
  #first = 0; // These two are the frames in sight.
  #span;
  #width = 1;
  #frame = 0;
  #lanes = new Map();

  // `page` has seek(frame, options), select(target), rename(target, label) and remove(target).
  constructor({ frames }, page) {
    this.#frames = this.#span = frames;
    this.#page = page;
    this.#ruler.addEventListener("pointerdown", (event) => this.#scrub(event, []));
    find("#timeline").addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    new ResizeObserver(() => this.#look(this.#first, this.#span)).observe(this.#ruler);
  }

  showTargets(targets) {
    const earlier = this.#lanes;
    this.#lanes = new Map(targets.map(({ number }) => [number, earlier.get(number) ?? this.#newLane(number)]));
    for (const [number, { row }] of earlier) if (!this.#lanes.has(number)) row.remove();
    const list = find("#lanes");
    targets.forEach((target, place) => {
      const lane = this.#lanes.get(target.number);
      // Moving a row would take the focus from a name that is being typed.
      if (list.children[place] !== lane.row) list.insertBefore(lane.row, list.children[place] ?? null);
      if (document.activeElement !== lane.name) lane.name.value = target.label;
      if (JSON.stringify(lane.target) === JSON.stringify(target)) return;
      lane.target = target;
      this.#drawLane(lane);
    });
  }

  showSelection(selected) {
    for (const [number, { row }] of this.#lanes) {
      if (number === selected && !row.classList.contains("selected")) row.scrollIntoView({ block: "nearest" });
      row.classList.toggle("selected", number === selected);
    }
  }

  showFrame(frame) {
    if (frame === this.#frame) return;
    this.#frame = frame;
    if (this.#inSight(frame)) this.#placePlayhead();
    else this.#look(frame - this.#span / 2, this.#span);
  }

  editName(target) {
    this.#lanes.get(target).name.select();
  }

  #newLane(number) {
    const row = fromTemplate("lane");
    const lane = { row, name: find("input", row), canvas: find("canvas", row) };
    row.style.setProperty("--colour", colourOf(number));
    find(".number", row).textContent = number;
    row.addEventListener("pointerdown", () => this.#page.select(number));
    lane.canvas.addEventListener("pointerdown", (event) => this.#scrub(event, lane.target.keys));
    find("button", row).addEventListener("click", () => this.#page.remove(number));
    // Each letter is saved, as a closing tab cannot be relied on to send anything.
    lane.name.addEventListener("input", () => this.#page.rename(number, lane.name.value.trim()));
    return lane;
  }

  #inSight(frame) {
    return frame >= Math.floor(this.#first) && frame < this.#first + this.#span;
  }

  // Of a frame's left edge.
  #placeOf(frame) {
    return INSET + ((frame - this.#first) / this.#span) * this.#width;
  }

  #frameAt({ clientX }) {
    return this.#first + ((clientX - this.#ruler.getBoundingClientRect().left - INSET) / this.#width) * this.#span;
  }

  #scrub(pressed, keys) {
    if (pressed.button !== 0) return;
    const at = this.#frameAt(pressed) - 0.5;
    const distance = ({ frame }) => Math.abs(frame - at);
    const [key] = keys.filter((key) => distance(key) < (SNAP * this.#span) / this.#width).sort((a, b) => distance(a) - distance(b));
    let frame = key?.frame ?? at;
    this.#page.seek(frame);
    const move = (event) => {
      frame = clamp(this.#frameAt(event) - 0.5, Math.floor(this.#first), Math.ceil(this.#first + this.#span) - 1);
      this.#page.seek(frame, { scrubbing: true });
    };
    drag(pressed, move, () => this.#page.seek(frame));
  }

  // Over the lanes, a plain wheel scrolls them.
  #wheel(event) {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!sideways && !event.ctrlKey && event.target !== this.#ruler) return;
    event.preventDefault();
    if (sideways) return this.#look(this.#first + (event.deltaX / this.#width) * this.#span, this.#span);
    const fixed = this.#frameAt(event);
    const span = Math.min(Math.max(this.#span / magnification(event), LEAST_SPAN), this.#frames);
    this.#look(fixed - ((fixed - this.#first) * span) / this.#span, span);
  }

  #look(first, span) {
    this.#first = clamp(first, 0, this.#frames - span);
    this.#span = span;
    this.#width = Math.max(this.#ruler.clientWidth - 2 * INSET, 1);
    this.#drawRuler();
    for (const lane of this.#lanes.values()) this.#drawLane(lane);
    this.#placePlayhead();
  }

  #placePlayhead() {
    const playhead = find("#playhead");
    playhead.hidden = !this.#inSight(this.#frame);
    playhead.style.left = `calc(var(--head) + ${this.#placeOf(this.#frame + 0.5)}px)`;
  }

  #drawRuler() {
    const pen = cleared(this.#ruler);
    const least = Math.max((70 * this.#span) / this.#width, 5); // Frames between two numbers.
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((times) => times * power >= least);
    Object.assign(pen, { fillStyle: theme("muted"), textAlign: "center", font: `11px ${getComputedStyle(this.#ruler).fontFamily}` });
    for (let frame = Math.floor(this.#first / step) * step; frame < this.#first + this.#span; frame += step / 5) {
      const x = Math.round(this.#placeOf(frame + 0.5));
      const numbered = frame % step === 0;
      pen.fillRect(x, numbered ? 22 : 27, 1, numbered ? 8 : 3);
      if (numbered) pen.fillText(frame, x, 16);
    }
  }

  #drawLane({ canvas, target }) {
    const pen = cleared(canvas);
    const middle = canvas.clientHeight / 2;
    const bar = (first, end, height) => {
      const [left, right] = [this.#placeOf(first), this.#placeOf(end)].map(Math.round);
      pen.fillRect(left, middle - height / 2, Math.max(right - left, 2), height);
    };
    pen.fillStyle = theme("line");
    bar(0, this.#frames, 2);
    for (const [status, height] of Object.entries(BAR_HEIGHTS)) {
      pen.fillStyle = theme(status);
      for (const run of target.runs) if (run.status === status) bar(run.first, run.end, height);
    }
    const [hollow, solid] = [theme("panel"), theme("text")];
    for (const { frame, gone } of target.keys) {
      const x = this.#placeOf(frame + 0.5);
      const shape = gone ? "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0m1.5 3.5l7-7" : "m0-7l7 7-7 7-7-7z";
      const path = new Path2D(`M${x} ${middle}${shape}`);
      Object.assign(pen, { fillStyle: gone ? hollow : solid, strokeStyle: gone ? solid : hollow, lineWidth: 1.5 });
      pen.fill(path);
      pen.stroke(path);
    }
  }
}

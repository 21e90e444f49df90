// The picture with its boxes: zooming, panning, drawing and dragging.

import { clamp, colourOf, drag, find, fromTemplate, magnification } from "./common.js";

const MARGIN = { around: 12, below: 28 }; // The hint is below.
const LEAST_DRAG = 4; // In screen pixels. Less is a click.
const MOST_SCALE = 40;

export class Stage {
  #root = find("#stage");
  #canvas = find("#picture");
  #sketch = find("#sketch");
  #page;
  #view = { x: 0, y: 0, scale: 1 }; // Where the picture's corner is on the stage, and its size.
  #fitted = true;
  #marks = [];
  #elements = new Map();
  #held = null; // {target, box} while a box is dragged, and until the server has it.

  // `page` has grab(target), which says whether an edit may start, and drawn(box), which ends it.
  constructor({ width, height }, page) {
    Object.assign(this.#canvas, { width, height });
    this.#page = page;
    new ResizeObserver(() => this.#fitted && this.fit()).observe(this.#root);
    this.#root.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.#root.addEventListener("pointerdown", (event) => this.#press(event));
    this.#root.addEventListener("dblclick", () => this.fit());
    this.#root.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  showPicture(picture) {
    this.#canvas.getContext("2d", { alpha: false }).drawImage(picture, 0, 0, this.#canvas.width, this.#canvas.height);
  }

  // Each mark has a target, a box, a name, a status, a caption, and whether it is selected.
  showMarks(marks) {
    this.#marks = marks;
    const earlier = this.#elements;
    this.#elements = new Map();
    for (const mark of marks) {
      const element = earlier.get(mark.target) ?? find("#boxes").appendChild(fromTemplate("box"));
      earlier.delete(mark.target);
      this.#elements.set(mark.target, element);
      element.className = `box ${mark.status}${mark.selected ? " selected" : ""}`;
      element.dataset.target = mark.target;
      element.style.setProperty("--colour", colourOf(mark.target));
      find(".name", element).textContent = mark.name;
      find(".state", element).textContent = mark.caption;
    }
    for (const element of earlier.values()) element.remove();
    this.#placeBoxes();
  }

  fit() {
    const { width, height } = this.#canvas;
    const scale = this.#fittingScale();
    const [x, y] = [this.#root.clientWidth - scale * width, this.#root.clientHeight - scale * height + MARGIN.around - MARGIN.below];
    this.#look({ x: x / 2, y: y / 2, scale });
    this.#fitted = true;
  }

  // The point, by default the stage's middle, stays where it is.
  zoom(factor, [x, y] = [this.#root.clientWidth / 2, this.#root.clientHeight / 2]) {
    const old = this.#view;
    const scale = Math.min(old.scale * factor, MOST_SCALE);
    if (scale <= this.#fittingScale()) return this.fit();
    this.#look({ x: x - ((x - old.x) * scale) / old.scale, y: y - ((y - old.y) * scale) / old.scale, scale });
  }

  // Brings a box that is out of sight to the middle.
  reveal([x, y, w, h]) {
    const { scale } = this.#view;
    const [width, height] = [this.#root.clientWidth, this.#root.clientHeight];
    const [across, down] = [(x + w / 2) * scale, (y + h / 2) * scale];
    const [left, top] = [this.#view.x + across, this.#view.y + down];
    if (this.#fitted || (left > 0 && left < width && top > 0 && top < height)) return;
    this.#look({ x: width / 2 - across, y: height / 2 - down, scale });
  }

  #fittingScale() {
    const [width, height] = [this.#root.clientWidth - 2 * MARGIN.around, this.#root.clientHeight - MARGIN.around - MARGIN.below];
    return Math.min(Math.max(width, 1) / this.#canvas.width, Math.max(height, 1) / this.#canvas.height);
  }

  #look(view) {
    this.#view = view;
    this.#fitted = false;
    this.#canvas.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
    this.#canvas.classList.toggle("magnified", view.scale >= 4);
    find("#zoom").textContent = `${Math.round(100 * view.scale)}%`;
    this.#placeBoxes();
  }

  #placeBoxes() {
    const held = this.#held;
    for (const { target, box } of this.#marks) this.#place(this.#elements.get(target), held?.target === target ? held.box : box);
    this.#sketch.hidden = held?.target !== null;
    if (!this.#sketch.hidden) this.#place(this.#sketch, held.box);
  }

  #place(element, box) {
    const [x, y, w, h] = box.map((value) => value * this.#view.scale);
    const [left, top] = [this.#view.x + x, this.#view.y + y];
    Object.assign(element.style, { left: `${left}px`, top: `${top}px`, width: `${w}px`, height: `${h}px` });
    element.classList.toggle("at-top", top < 24);
  }

  #onStage({ clientX, clientY }) {
    const { left, top } = this.#root.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  #onPicture(event) {
    const [x, y] = this.#onStage(event);
    return [(x - this.#view.x) / this.#view.scale, (y - this.#view.y) / this.#view.scale];
  }

  #wheel(event) {
    event.preventDefault();
    this.zoom(magnification(event), this.#onStage(event));
  }

  #press(event) {
    if (event.button !== 0 || event.altKey) return this.#pan(event);
    const element = event.shiftKey ? null : event.target.closest(".box");
    const mark = this.#marks.find(({ target }) => this.#elements.get(target) === element);
    if (this.#page.grab(mark?.target)) this.#shape(event, mark);
  }

  #pan(pressed) {
    const { x, y, scale } = this.#view;
    const move = (event) => this.#look({ x: x + event.clientX - pressed.clientX, y: y + event.clientY - pressed.clientY, scale });
    drag(pressed, move, () => {});
  }

  // Drawing is dragging one corner of an empty box, and moving is dragging all four edges.
  #shape(pressed, mark) {
    const start = this.#onPicture(pressed);
    const [x, y, w, h] = mark?.box ?? [...start, 0, 0];
    const edges = mark ? (pressed.target.dataset.edges ?? "nesw") : "se";
    let held = null;
    const move = (event) => {
      if (!held && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < LEAST_DRAG) return;
      const [dx, dy] = this.#onPicture(event).map((value, axis) => value - start[axis]);
      const moved = (edge, place, by) => place + (edges.includes(edge) ? by : 0);
      const box = this.#boxBetween(moved("w", x, dx), moved("n", y, dy), moved("e", x + w, dx), moved("s", y + h, dy));
      held = this.#held = { target: mark?.target ?? null, box };
      this.#placeBoxes();
    };
    drag(pressed, move, async (released) => {
      if (released && held && Math.min(held.box[2], held.box[3]) >= 1) await this.#page.drawn(held.box);
      if (this.#held === held) this.#held = null;
      this.#placeBoxes();
    });
  }

  // Inside the picture, and to a tenth of a pixel.
  #boxBetween(x1, y1, x2, y2) {
    const tenths = (a, b, side) => [Math.min(a, b), Math.max(a, b)].map((value) => Math.round(10 * clamp(value, 0, side)));
    const [left, right] = tenths(x1, x2, this.#canvas.width);
    const [top, bottom] = tenths(y1, y2, this.#canvas.height);
    return [left, top, right - left, bottom - top].map((value) => value / 10);
  }
}

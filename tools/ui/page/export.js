// The dialog that has the server write the results, and says how far it is.

import { element, find } from "./common.js";

const MEANINGS = {
  txt: "x,y,w,h rows, as tracking benchmarks have them",
  jsonl: "A JSON object for each box",
  csv: "A table with names, scores and statuses",
  mot: "MOTChallenge rows",
  cvat: "CVAT's XML, with your keys marked",
  yolo: "A data set for a detector, frames included",
  coco: "The same in COCO's JSON, with track numbers",
};

export function prepareExport(formats, start) {
  for (const format of formats) {
    const choice = element("input", { type: "radio", name: "format", value: format, checked: format === "csv" });
    find("#formats").append(element("label", {}, choice, element("b", {}, format), element("span", {}, MEANINGS[format] ?? "")));
  }
  find("#close").addEventListener("click", () => find("#export").close());
  find("#export form").addEventListener("submit", (event) => {
    event.preventDefault();
    start(find("#formats :checked").value);
  });
}

export function showExport({ stage, share, path, error, isFile }) {
  const running = stage === "waiting" || stage === "writing";
  const texts = { waiting: "Waiting for the tracking to end…", writing: `Writing ${path}…`, written: `Written to ${path}`, failed: error };
  Object.assign(find("#exported"), { textContent: texts[stage] ?? "", className: stage === "failed" ? "error" : "" });
  Object.assign(find("#export progress"), { hidden: !running, value: share });
  Object.assign(find("#download"), { hidden: stage !== "written" || !isFile, download: path.split("/").pop() });
  find("#start").disabled = running;
}

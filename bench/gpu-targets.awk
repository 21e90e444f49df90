# From the benchmarks' GPU rows to the table of targets. The baseline is the faster library row.
BEGIN { FS = " *[|] *" }
$4 ~ / ms$/ {
  key = $2 SUBSEP ($3 == "cuda" ? "ours" : "libraries")
  if (!(key in ms) || $4 + 0 < ms[key]) ms[key] = $4 + 0
  if ($3 == "cuda") note[$2] = $7
}

function row(what, target, value, unit, at_least) {
  if (value == "") verdict = "not measured"
  else verdict = sprintf("%g %s", sprintf("%.3g", value), unit)
  print "| " what " | " (at_least ? "over " : "under ") target " " unit " | " verdict " | " \
    (value == "" ? "" : (at_least ? value >= target : value < target) ? "met" : "MISSED") " |"
}
function time_of(name, who) { return (name SUBSEP who) in ms ? ms[name, who] : "" }
function ratio(a, b) { return a == "" || b == "" ? "" : a / b }
function noted(name, pattern, skip) {
  return match(note[name], pattern) ? substr(note[name], RSTART + skip) + 0 : ""
}

END {
  one = "frame/one target"
  many = "frame/each of 64 targets"
  print "\n| What | Target | Measured | |\n|---|--:|--:|---|"
  row("One target", 5000, ratio(1000, time_of(one, "ours")), "fps", 1)
  row("Its p99", 1, noted(one, "p99 ", 4), "ms", 0)
  row("64 targets, each on its own box", 50000, ratio(1000, time_of(many, "ours")), "target-frames a second", 1)
  for (batch = 1; batch <= 64; batch *= 64) {
    octave = "network/octave backbone, batch " batch
    row("Backbone against cuDNN, batch " batch, 2, ratio(time_of(octave, "libraries"), time_of(octave, "ours")), "x", 1)
    row("Against cuDNN's plain ResNet-18, batch " batch, 1,
        ratio(time_of("network/plain backbone, batch " batch, "libraries"), time_of(octave, "ours")), "x", 1)
  }
  # Both sides vote with the same kernel.
  vote = time_of("iou/Gaussian box voting", "ours")
  theirs = time_of("iou/refinement, 5 steps", "libraries")
  ours = time_of("iou/refinement, 5 steps", "ours")
  row("Five steps and the vote, against cuBLAS", 2, ratio(theirs, ours) == "" ? "" : (theirs + vote) / (ours + vote), "x", 1)
  row("First frame", 10, time_of("frame/first", "ours"), "ms", 0)
  row("Device memory, one target", 80, noted(one, "[0-9]+ MB", 0), "MB", 0)
  row("Device memory, 64 targets", 1088, noted(many, "[0-9]+ MB", 0), "MB", 0)
}

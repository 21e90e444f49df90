// Numbered jobs that each write their own files into one results folder. A run does those of its
// shard that are not finished, on all the machine's cores or GPUs.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/jobs/shard.h"
#include "tools/jobs/stamp.h"
#include "tools/track/setup.h"

namespace faf::jobs {

struct Job {
  std::string name;
  // Only compared. It decides the shards, so every machine must find the same.
  uintmax_t length;
  size_t steps = 1;  // Its share of the progress bar.
};

// Moves the progress bar by one of the job's steps.
using Step = std::function<void()>;

struct Work {
  std::filesystem::path folder;
  Settings settings;  // What decides the results, besides the Setup.
  std::vector<Job> jobs;
  std::string unit;  // What a step is, in the plural.
  std::function<bool(size_t job)> finished;
  // Called on several threads at once, each with its own device and share of the cores. It must
  // throw after Ctrl-C, as io::Frames does.
  std::function<void(size_t job, const track::Setup&, const Step&)> run;
};

struct Selection {
  std::optional<Shard> shard = {};
  bool list = false;  // Prints "finished" or "waiting", a tab and the name, and changes nothing.

  bool is_whole_run() const { return !shard && !list; }
};

// A job that fails gets a line on standard error, and the others go on. Throws at the end if any
// failed or was interrupted, and at the start if the folder holds results of other settings.
void run(const Work& work, const track::Setup& chosen, const Selection& selection);

}  // namespace faf::jobs

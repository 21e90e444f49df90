#include "tools/ui/tracking.h"

#include <algorithm>
#include <set>

namespace faf::ui {
namespace {

using Stage = Progress::Stage;

// Of stretches that undo may want again: 28 MB.
constexpr size_t kMostUnwantedResults = 1'000'000;

size_t steps_of(const keys::Stretch& stretch, size_t frames) {
  return stretch.end_box ? 2 * frames : frames;
}

}  // namespace

Tracking::Tracking(const track::Job& job, const track::Setup& setup, Footage& footage)
    : job_(job), setup_(setup), footage_(footage) {
  fillers_[0].emplace(setup_);
  worker_ = std::async(std::launch::async, [this] { work(); });
}

Tracking::~Tracking() {
  const Lock lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
}

void Tracking::want(const keys::Keys& keys) {
  std::set<keys::Stretch> wanted;
  for (const auto& [number, target] : keys)
    for (const keys::Stretch& stretch : keys::stretches_of(target)) wanted.insert(stretch);
  const Lock lock(mutex_);
  ++edits_;
  for (const keys::Stretch& stretch : wanted)
    if (!tasks_.contains(stretch)) tasks_.emplace(stretch, new_task(stretch));
  waiting_.clear();
  for (Entry& entry : tasks_) {
    auto& [stretch, task] = entry;
    if (!std::exchange(task.wanted, wanted.contains(stretch)) && task.wanted) task.edit = edits_;
    enqueue(entry);
  }
  forget_unwanted();
  ++version_;
  wake_.notify_all();
}

void Tracking::inspect(const std::function<void(const ProgressOf&)>& look) const {
  const Lock lock(mutex_);
  look([&](const keys::Stretch& stretch) -> const Progress& { return tasks_.at(stretch); });
}

std::optional<std::map<keys::Stretch, keys::Filled>> Tracking::settled() const {
  const Lock lock(mutex_);
  const auto pending = [](const Entry& entry) {
    return entry.second.wanted && entry.second.is_pending();
  };
  if (std::ranges::any_of(tasks_, pending)) return std::nullopt;
  std::map<keys::Stretch, keys::Filled> filled;
  for (const auto& [stretch, task] : tasks_)
    if (task.wanted && task.stage == Stage::kFilled) filled.emplace(stretch, task.results);
  return filled;
}

Tracking::Task Tracking::new_task(const keys::Stretch& stretch) const {
  Task task;
  task.edit = edits_;
  task.frames = std::min(stretch.end.value_or(SIZE_MAX), footage_.frames()) - stretch.first;
  task.steps_left = steps_of(stretch, task.frames);
  task.results = {{0, stretch.first_box, 1, Status::kTracked}};
  // A correction leaves the boxes before it on the screen, until there are better ones.
  const auto start_of = [](const keys::Stretch& any) {
    const auto& [x, y, w, h] = any.first_box;
    return std::tuple(any.first, x, y, w, h);
  };
  for (auto other = tasks_.lower_bound({stretch.first, stretch.first_box});
       other != tasks_.end() && other->first.first == stretch.first; ++other) {
    if (other->second.wanted && start_of(other->first) == start_of(stretch))
      task.results = other->second.results;
  }
  task.results.resize(std::min(task.results.size(), task.frames));
  return task;
}

void Tracking::forget_unwanted() {
  std::multimap<uint64_t, keys::Stretch, std::greater<>> latest_first;
  for (const auto& [stretch, task] : tasks_)
    if (!task.wanted && task.stage != Stage::kRunning) latest_first.emplace(task.edit, stretch);
  size_t results = 0;
  for (const auto& [edit, stretch] : latest_first) {
    const Task& task = tasks_.at(stretch);
    results += task.results.size();
    if (task.stage != Stage::kFilled || results > kMostUnwantedResults) tasks_.erase(stretch);
  }
}

// Of one edit's stretches, the shortest comes first.
void Tracking::enqueue(Entry& entry) {
  const Task& task = entry.second;
  if (task.wanted && task.stage == Stage::kWaiting)
    waiting_.emplace(std::pair(task.edit, -static_cast<int64_t>(task.steps_left)), &entry);
}

void Tracking::work() {
  Lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    fill_most_urgent(0, lock);
  }
}

void Tracking::fill_most_urgent(size_t depth, Lock& lock) {
  Entry& entry = *waiting_.extract(waiting_.begin()).mapped();
  Task& task = entry.second;
  task.stage = Stage::kRunning;
  lock.unlock();
  std::optional<keys::Filled> filled;
  std::optional<std::string> error;
  try {
    if (!fillers_[depth]) fillers_[depth].emplace(setup_);
    filled = fillers_[depth]->fill(
        entry.first, job_, [&](const keys::Step& step) { return take_step(entry, step, depth); });
  } catch (const std::exception& failure) {
    error = failure.what();
  }
  lock.lock();
  task.steps_left = 0;
  if (filled) {
    task.stage = Stage::kFilled;
    task.results = std::move(*filled);
    task.followed = task.results.size();
  } else if (error) {
    task.stage = Stage::kFailed;
    task.error = std::move(*error);
    task.results.resize(task.followed);
  } else {
    task.stage = Stage::kWaiting;
    task.steps_left = steps_of(entry.first, task.frames);
    enqueue(entry);
  }
  ++version_;
}

// Returns whether to go on.
bool Tracking::take_step(Entry& entry, const keys::Step& step, size_t depth) {
  footage_.await_seek();  // Someone is waiting for it, so it gets all cores.
  Lock lock(mutex_);
  Task& task = entry.second;
  task.steps_left = std::max<size_t>(task.steps_left, 2) - 1;
  if (const size_t place = step.frame - entry.first.first; !step.backwards && place < task.frames) {
    task.followed = std::max(task.followed, place + 1);
    task.results.resize(std::max(task.results.size(), task.followed), step.result);
    task.results[place] = step.result;
  }
  ++version_;
  while (!stopping_ && task.wanted) {
    if (waiting_.empty() || waiting_.begin()->second->second.edit <= task.edit) return true;
    if (depth + 1 == fillers_.size()) break;
    fill_most_urgent(depth + 1, lock);
  }
  return false;
}

}  // namespace faf::ui

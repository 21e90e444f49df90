// What the scheduler tells a monitor. Only the monitored build has one.
#pragma once

#include <cstddef>

namespace faf::simt {

// `position` in simt.h says which thread each event belongs to.
class Watcher {
 public:
  Watcher() = default;
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  virtual ~Watcher() = default;

  virtual void begin_grid(bool starts_early) = 0;
  virtual void begin_block() = 0;
  virtual void end_grid() = 0;
  // Each lane of the running warp has reached a barrier, a warp-wide instruction or its end.
  virtual void end_stretch() = 0;
  virtual void pass_barrier() = 0;
  virtual void add_shared(const void* first, size_t bytes) = 0;
  // `site` is the place in the code, or null for an access that is not an instruction.
  virtual void access(const void* site, const void* address, size_t bytes, bool writes) = 0;
  virtual void begin_constant_loads() = 0;
  virtual void await_earlier_kernels() = 0;
  virtual void fence() = 0;
  virtual void count_up(const void* counter) = 0;
  virtual void multiply() = 0;
};

inline Watcher* watcher = nullptr;

}  // namespace faf::simt

#pragma once

namespace faf::runtime {

// While one lives on any thread, fork() waits. A child has only the forking thread, so it could
// never take a lock that another held. One thread must not make two at once.
class ForkBarrier {
 public:
  ForkBarrier();
  ForkBarrier(const ForkBarrier&) = delete;
  ForkBarrier& operator=(const ForkBarrier&) = delete;
  ~ForkBarrier();
};

}  // namespace faf::runtime

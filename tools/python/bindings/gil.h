#pragma once

#include <Python.h>
#include <cxxabi.h>
#include <unistd.h>

namespace faf::python {

// Releases the GIL for its lifetime.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  // While Python exits, it ends a daemon thread that asks for the GIL by unwinding its stack, which
  // would abort the process. Such a thread sleeps instead.
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (const abi::__forced_unwind&) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

}  // namespace faf::python

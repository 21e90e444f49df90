#include "tools/io/plugin.h"

#include <dlfcn.h>

#include <stdexcept>

#include "kernels/core/format.h"

namespace faf::io {

// The program's own library path leads to it: see FIND_PLUGINS in the Makefile.
const void* load_plugin(const std::string& name, const std::string& needs) {
  void* const file = dlopen(faf::format("libfaftrack-{}.so", name).c_str(), RTLD_LAZY);
  const void* const symbol =
      file == nullptr ? nullptr : dlsym(file, faf::format("faftrack_{}_library", name).c_str());
  if (symbol == nullptr)
    throw std::runtime_error(faf::format("it needs {} ({})", needs, dlerror()));
  return symbol;
}

}  // namespace faf::io

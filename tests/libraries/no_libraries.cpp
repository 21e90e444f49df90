#include "tests/libraries/library_backend.h"

std::unique_ptr<faf::runtime::Backend> faf::libraries::make_library_backend() { return nullptr; }

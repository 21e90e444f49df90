#pragma once

#include <cstddef>
#include <span>

namespace faf::ops::cpu {

// Turns halves, which need not be aligned, into floats. Loading a model does it millions of times.
void widen(std::span<const std::byte> halves, float* floats);

}  // namespace faf::ops::cpu

#include "weights/model_file.h"

asm(R"(
  .pushsection .rodata
  .irp name, faf, histogram
  .balign 64
  .globl faf_\name\()_begin, faf_\name\()_end
  .hidden faf_\name\()_begin, faf_\name\()_end
faf_\name\()_begin:
  .incbin "weights/\name\().safetensors"
faf_\name\()_end:
  .endr
  .popsection
)");

extern "C" const std::byte faf_faf_begin[], faf_faf_end[], faf_histogram_begin[],
    faf_histogram_end[];

namespace faf::weights {

std::span<const std::byte> builtin_faf_model() { return {faf_faf_begin, faf_faf_end}; }
std::span<const std::byte> builtin_histogram_model() {
  return {faf_histogram_begin, faf_histogram_end};
}

}  // namespace faf::weights

#include "weights/model_file.h"

// Links weights/FILE.safetensors in, between the symbols faf_NAME_begin and faf_NAME_end.
asm(R"(
  .macro model name, file
  .pushsection .rodata
  .balign 64
  .globl faf_\name\()_begin, faf_\name\()_end
  .hidden faf_\name\()_begin, faf_\name\()_end
faf_\name\()_begin:
  .incbin "weights/\file\().safetensors"
faf_\name\()_end:
  .popsection
  .endm
  model faf, faf
  model histogram, histogram
  model faf_0_1, faf-0.1
  model histogram_0_1, histogram-0.1
)");

extern "C" const std::byte faf_faf_begin[], faf_faf_end[], faf_histogram_begin[],
    faf_histogram_end[], faf_faf_0_1_begin[], faf_faf_0_1_end[], faf_histogram_0_1_begin[],
    faf_histogram_0_1_end[];

namespace faf::weights {

std::span<const std::byte> builtin_faf_model() { return {faf_faf_begin, faf_faf_end}; }
std::span<const std::byte> builtin_histogram_model() {
  return {faf_histogram_begin, faf_histogram_end};
}
std::vector<std::span<const std::byte>> retired_models() {
  return {{faf_faf_0_1_begin, faf_faf_0_1_end}, {faf_histogram_0_1_begin, faf_histogram_0_1_end}};
}

}  // namespace faf::weights

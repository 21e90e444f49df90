#include "weights/model_file.h"

asm(R"(
  .pushsection .rodata
  .balign 64
  .globl faf_model_begin, faf_model_end
  .hidden faf_model_begin, faf_model_end
faf_model_begin:
  .incbin "weights/faf.safetensors"
faf_model_end:
  .popsection
)");

extern "C" {
extern const std::byte faf_model_begin[];
extern const std::byte faf_model_end[];
}

std::span<const std::byte> faf::weights::builtin_faf_model() {
  return {faf_model_begin, faf_model_end};
}

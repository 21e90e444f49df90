// libFuzzer's entry. FAF_FUZZ names the target, whose seeds are written to the folder FAF_SEEDS.
#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/fuzz/target.h"

namespace faf::fuzz {
namespace {

const Target& chosen_target() {
  const char* const name = std::getenv("FAF_FUZZ");
  const char* const folder = std::getenv("FAF_SEEDS");
  if (name == nullptr || folder == nullptr || !targets().contains(name)) {
    for (const auto& [known, target] : targets()) std::cerr << "FUZZ may be " << known << '\n';
    std::exit(1);
  }
  const Target& target = targets().at(name);
  std::filesystem::create_directories(folder);
  int count = 0;
  for (const std::string& seed : target.seeds())
    std::ofstream(folder + ("/seed-" + std::to_string(count++)), std::ios::binary) << seed;
  return target;
}

const Target* target = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  target = &chosen_target();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    target->run({data, size});
  } catch (const Broken& broken) {
    std::cerr << "broken invariant: " << broken.invariant << '\n';
    std::abort();
  }
  return 0;
}

}  // namespace faf::fuzz

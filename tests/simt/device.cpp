#include <cuda_runtime.h>

#include <sstream>

#include "tests/simt/machine.h"

using namespace faf::simt;

namespace {

thread_local int current_device = 0;

const Card* card_at(int device) {
  if (device < 0 || device > std::ssize(other_cards)) return nullptr;
  return device == 0 ? &card : &other_cards[device - 1];
}

bool install_listed_cards() {
  const char* const list = std::getenv("FAF_EMULATED_CARDS");
  if (list == nullptr) return false;
  std::istringstream kinds(list);
  int count = 0;
  for (std::string kind; std::getline(kinds, kind, ',');) {
    Card& added = count++ == 0 ? card : other_cards.emplace_back();
    added.busy = kind == "busy";
    if (kind == "full") added.memory_bytes = 0;
  }
  return true;
}

[[maybe_unused]] const bool cards_are_listed = install_listed_cards();

}  // namespace

const Card& faf::simt::current_card() {
  const Card* const current = card_at(current_device);
  return current == nullptr ? card : *current;
}

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) return "out of memory";
  if (error == cudaErrorDevicesUnavailable) return "the device is busy";
  return error >= cudaErrorStreamCaptureUnsupported ? "not allowed during a capture"
                                                    : "invalid argument";
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = card.driver;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1 + static_cast<int>(other_cards.size());
  return card.driver / 1000 < CUDART_VERSION / 1000 ? cudaErrorInsufficientDriver : cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const Card* const asked = card_at(device);
  if (asked == nullptr) return cudaErrorInvalidValue;
  *properties = {.name = {"emulated on the CPU"},
                 .major = asked->capability / 10,
                 .minor = asked->capability % 10,
                 .multiProcessorCount = asked->multiprocessors,
                 .pciDomainID = 0,
                 .pciBusID = device,
                 .integrated = asked->integrated ? 1 : 0};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*attribute*/, int device) {
  if (card_at(device) == nullptr) return cudaErrorInvalidValue;
  *value = card_at(device)->multiprocessors;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = card_at(current_device) == nullptr ? 0 : current_device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (card_at(device) == nullptr) return cudaErrorInvalidValue;
  if (card_at(device)->busy) return cudaErrorDevicesUnavailable;
  current_device = device;
  return cudaSuccess;
}

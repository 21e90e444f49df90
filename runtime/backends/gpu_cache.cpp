#include "runtime/backends/gpu_cache.h"

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "runtime/replace_file.h"

namespace faf::runtime {
namespace {

std::filesystem::path cache_folder() {
  const auto absolute = [](const char* variable) {
    const char* const value = std::getenv(variable);
    return std::filesystem::path(value != nullptr && value[0] == '/' ? value : "");
  };
  if (const auto folder = absolute("XDG_CACHE_HOME"); !folder.empty()) return folder / "faftrack";
  const auto home = absolute("HOME");
  return home.empty() ? home : home / ".cache/faftrack";
}

}  // namespace

GpuCache::GpuCache(std::string identity) : identity_(std::move(identity)), path_(cache_folder()) {
  if (!path_.empty())
    path_ /= "gpu-" + std::to_string(std::hash<std::string>()(identity_)) + ".json";
  entries_ = read();
}

std::map<std::string, size_t> GpuCache::read() const {
  try {
    return nlohmann::json::parse(std::ifstream(path_)).at(identity_);
  } catch (const std::exception&) {
    return {};
  }
}

std::optional<size_t> GpuCache::find(const std::string& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

void GpuCache::keep(const std::string& key, size_t value) {
  entries_[key] = value;
  changed_ = true;
}

void GpuCache::save() {
  if (!changed_ || path_.empty()) return;
  changed_ = false;
  entries_.merge(read());
  std::error_code ignored;
  std::filesystem::create_directories(path_.parent_path(), ignored);
  const std::string text = nlohmann::json{{identity_, entries_}}.dump(1) + '\n';
  try {
    replace_file(path_, std::as_bytes(std::span(text)));  // Other processes may be using it.
  } catch (const std::runtime_error&) {
    // Without a cache, the next start only takes longer.
  }
}

std::string kernels_checksum() { return std::to_string(FAF_KERNELS_CHECKSUM); }

std::vector<int> built_architectures() { return {FAF_CUDA_ARCHS}; }

}  // namespace faf::runtime

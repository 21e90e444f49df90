#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

namespace faf::io {

inline std::runtime_error file_error(const std::filesystem::path& path, const std::string& cause) {
  return std::runtime_error(path.string() + ": " + cause);
}

inline std::runtime_error system_file_error(const std::filesystem::path& path) {
  return file_error(path, std::generic_category().message(errno));
}

inline std::string read_file(const std::filesystem::path& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw file_error(path, error.message());
  if (size > uintmax_t{1} << 30U) throw file_error(path, "it is over the limit of 1 GB");
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary)
           .read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw system_file_error(path);
  }
  return bytes;
}

}  // namespace faf::io

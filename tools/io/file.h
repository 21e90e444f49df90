// Reading files, and errors that name them.
#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include "kernels/core/format.h"

namespace faf::io {

struct FileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline FileError file_error(const std::filesystem::path& path, const std::string& cause) {
  return FileError{path.string() + ": " + cause};
}

template <class First, class... Others>
FileError file_error(const std::filesystem::path& path,
                     fmt::format_string<const First&, const Others&...> pattern, const First& first,
                     const Others&... others) {
  return file_error(path, faf::format(pattern, first, others...));
}

inline FileError system_file_error(const std::filesystem::path& path) {
  return file_error(path, std::generic_category().message(errno));
}

// The error's text, in words even where the standard library has none.
inline std::string cause_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error)) return "there is not enough memory";
  const auto* const system = dynamic_cast<const std::system_error*>(&error);
  if (system != nullptr && system->code() == std::errc::resource_unavailable_try_again)
    return "there is not enough memory for another thread, or no more threads are allowed";
  return error.what();
}

// Does the work, and puts the file's name before any error that has none yet.
auto naming(const std::filesystem::path& path, const auto& work) {
  try {
    return work();
  } catch (const FileError&) {
    throw;
  } catch (const std::exception& error) {
    throw file_error(path, cause_of(error));
  }
}

inline std::string read_file(const std::filesystem::path& path,
                             uintmax_t limit = uintmax_t{1} << 30U) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw file_error(path, error.message());
  if (size > limit) throw file_error(path, "it is over the limit of {} MB", limit >> 20U);
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), std::ssize(bytes))) throw system_file_error(path);
  return bytes;
}

}  // namespace faf::io

#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <span>

namespace faf {

// A temporary folder, and the path of a file in it.
struct Folder {
  Folder() {
    std::string name = std::filesystem::temp_directory_path() / "faftrack-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    folder = name;
    path = folder / "file";
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(folder); }

  void put(std::span<const std::byte> bytes) const {
    std::ofstream(path).write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }
  auto files() const { return std::distance(std::filesystem::directory_iterator(folder), {}); }

  std::filesystem::path folder, path;
};

}  // namespace faf

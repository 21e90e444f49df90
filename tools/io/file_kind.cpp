#include "tools/io/file_kind.h"

#include "tools/io/text.h"

namespace faf::io {

std::string_view kind_of_file(std::string_view bytes) {
  constexpr std::pair<std::string_view, std::string_view> kOpenings[] = {
      {"pk\3\4", "a zip archive or a spreadsheet"},
      {"\xd0\xcf\x11\xe0", "an Excel workbook"},
      {"\x1f\x8b", "a gzip archive"},
      {"matlab 5.0 mat", "a MATLAB file"},
      {"matlab 7.3 mat", "a MATLAB file"},
      {"\x93numpy", "a NumPy array"},
      {"\x89hdf", "an HDF5 file"},
      {"par1\x15", "a Parquet file"},
      {"\x80\4\x95", "a Python pickle"},
      {"\x80\5\x95", "a Python pickle"},
      {"\xff\xd8\xff", "a JPEG image"},
      {"\x89png", "a PNG image"},
      {"%pdf-", "a PDF document"},
      {"{\\rtf", "a rich text document"},
      {"<!doctype html", "a web page"},
      {"<html", "a web page"},
      {"version https://git-lfs", "a Git LFS pointer"}};
  skip(bytes, kBlanks);
  const std::string opening = lower_case(std::string(bytes.substr(0, 32)));
  for (const auto& [mark, kind] : kOpenings) {
    if (opening.starts_with(mark)) return kind;
  }
  return "";
}

}  // namespace faf::io

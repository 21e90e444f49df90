#include "tools/ui/page_files.h"

#include <filesystem>

// Each file's name and then its text, both ended by a zero. An empty name ends the list.
asm(R"(
  .pushsection .rodata
  .globl faf_page_files
  .hidden faf_page_files
faf_page_files:
  .irp name, )" FAF_PAGE_FILES R"(
  .asciz "\name"
  .incbin "tools/ui/page/\name"
  .byte 0
  .endr
  .byte 0
  .popsection
)");

extern "C" const char faf_page_files[];

namespace faf::ui {

std::optional<http::Response> page_file(std::string_view name) {
  const std::map<std::filesystem::path, std::string> types = {{".html", "text/html"},
                                                              {".css", "text/css"},
                                                              {".js", "text/javascript"},
                                                              {".svg", "image/svg+xml"}};
  for (std::string_view listed = faf_page_files; !listed.empty();) {
    const std::string_view text = listed.data() + listed.size() + 1;
    if (listed == name) {
      return http::Response{
          .type = types.at(std::filesystem::path(name).extension()) + "; charset=utf-8",
          .body = std::string(text)};
    }
    listed = text.data() + text.size() + 1;
  }
  return std::nullopt;
}

}  // namespace faf::ui

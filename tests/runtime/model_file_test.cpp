#include "weights/model_file.h"

#include <doctest/doctest.h>

#include <cstring>

#include "kernels/rules/random.h"
#include "runtime/trackers/kinds.h"

namespace faf::weights {
namespace {

// The built-in model, taken apart.
struct Parts {
  Parts() {
    const auto file = builtin_faf_model();
    const auto* const bytes = reinterpret_cast<const char*>(file.data());
    uint64_t length = 0;
    std::memcpy(&length, bytes, sizeof length);
    header.assign(bytes + 8, length);
    data.assign(bytes + 8 + length, file.size() - 8 - length);
  }

  Parts& edit(const std::string& from, const std::string& to) {
    REQUIRE(header.find(from) != std::string::npos);
    header.replace(header.find(from), from.size(), to);
    return *this;
  }

  // Empty if it loads.
  std::string refusal() const {
    const uint64_t length = header.size();
    const std::string file = std::string(reinterpret_cast<const char*>(&length), 8) + header + data;
    try {
      runtime::check_model(ModelFile(std::as_bytes(std::span(file))));
      return {};
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  }

  std::string header, data;
};

void check_refusal(const Parts& parts, const std::string& cause) {
  const std::string refusal = parts.refusal();
  CHECK_MESSAGE(refusal.find(cause) != std::string::npos, "'", refusal, "' lacks '", cause, "'");
}

TEST_CASE("a damaged model is refused with its cause") {
  CHECK(Parts().refusal().empty());
  check_refusal(Parts().edit(R"("format_version":"2")", R"("format_version":"3")"),
                R"(format version "3")");
  check_refusal(Parts().edit("format_version", "format"), "not a faftrack model");
  check_refusal(Parts().edit(R"("tracker":"faf")", R"("tracker":"x\ny")"),
                R"(unknown tracker "x\ny")");
  check_refusal(Parts().edit(R"(hidden\": )", R"(hidden\": 9)"),
                R"("hidden" must be a multiple of 16)");
  check_refusal(Parts().edit("[0.5, ", "[0.3, "), "each alpha");
  check_refusal(Parts().edit("[0.5, ", "[0.25, "), "has shape [32, 3, 3, 32], not [48, 3, 3, 32]");
  check_refusal(Parts().edit("[1, 2, 2]", "[1, 2, 7]"), "from 1 to 6 blocks, not 7");
  check_refusal(Parts().edit(R"(identity\": 128)", R"(identity\": 64)"), "128 numbers, not 64");
  check_refusal(Parts().edit(R"(template\": true)", R"(template\": false)"),
                R"("iou.template16" is not part)");
  check_refusal(Parts().edit("backbone.stem.hh", "backbone.stem.xx"),
                R"("backbone.stem.hh" is missing)");
  check_refusal(Parts().edit("[32,7,7,3]", "[32,3,7,7]"),
                "has shape [32, 3, 7, 7], not [32, 7, 7, 3]");
  check_refusal(Parts().edit("[32,7,7,3]", "[4611686018427387936,7,7,3]"),
                "does not match its bytes");
  check_refusal(Parts().edit("[32,7,7,3]", "[-32,7,7,3]"), "not a whole number");
  check_refusal(Parts().edit(R"("F16")", R"("I16")"), R"(has type "I16")");
  check_refusal(Parts().edit(R"("F32")", R"("I32")"), "is not of type F16 or F32");
  check_refusal(Parts().edit("{", "{" + std::string(1 << 20, ' ')),
                "header is over the limit of 1 MB");
  check_refusal(Parts().edit("[0,256]", "[4,260]"), "overlaps");
  check_refusal(Parts().edit("{", "<"), "not a safetensors file");
  check_refusal(Parts().edit("{", "{,"), "the header is damaged");

  Parts parts;
  parts.data += "??";
  check_refusal(parts, "stray bytes");
  parts.data.resize(parts.data.size() - 4);
  check_refusal(parts, "cut short");
  parts.data += "\xff\x7f";
  check_refusal(parts, "holds NaN or infinity");
}

TEST_CASE("any change to a digit of a shape or an offset is refused") {
  const Parts original;
  const size_t first_tensor = original.header.find("dtype");
  ops::Random random = {11};
  for (int changes = 0; changes < 150;) {
    const size_t at = first_tensor + random.next() % (original.header.size() - first_tensor);
    const char replacement = "0123456789-e[\"{ "[random.next() % 16];
    if (std::isdigit(original.header[at]) == 0 || original.header[at] == replacement) continue;
    Parts parts = original;
    parts.header[at] = replacement;
    CHECK_MESSAGE(!parts.refusal().empty(), parts.header.substr(at - 20, 40));
    ++changes;
  }
}

}  // namespace
}  // namespace faf::weights

#include "tools/io/pnm.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "tools/io/deep_samples.h"
#include "tools/io/text.h"

namespace faf::io {
namespace {

// Takes a file's parts from the front.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  void need(size_t bytes) const {
    if (rest_.size() < bytes) throw std::runtime_error("the file is cut short");
  }

  std::string_view take(size_t bytes) {
    need(bytes);
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  // A plain bitmap's digits need no space between them.
  int number(size_t most_digits = 9) {
    for (skip(rest_, kBlanks); rest_.starts_with('#'); skip(rest_, kBlanks))
      take(rest_.find_first_of("\r\n"));
    need(1);
    unsigned value = 0;
    const std::string_view digits = rest_.substr(0, most_digits);
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc()) throw std::runtime_error("the image is damaged: a number is missing");
    take(end - digits.begin());
    return static_cast<int>(value);
  }

 private:
  std::string_view rest_;
};

// In a bitmap 1 is black, and each row of the binary form starts on a new byte.
void read_bits(Reader& reader, bool plain, size_t width, std::span<uint16_t> samples) {
  for (; !samples.empty(); samples = samples.subspan(width)) {
    const std::string_view row = reader.take(plain ? 0 : (width + 7) / 8);
    for (size_t x = 0; x < width; ++x)
      samples[x] = 1 ^ (plain ? reader.number(1) : (row[x / 8] >> (7 - x % 8)) & 1);
  }
}

void read_samples(Reader& reader, bool plain, bool deep, std::span<uint16_t> samples) {
  if (plain) {
    for (uint16_t& sample : samples) sample = std::min(reader.number(), 65535);
    return;
  }
  const auto* bytes =
      reinterpret_cast<const uint8_t*>(reader.take(samples.size() * (deep ? 2 : 1)).data());
  for (size_t i = 0; i < samples.size(); ++i)
    samples[i] = deep ? bytes[2 * i] << 8 | bytes[2 * i + 1] : bytes[i];
}

void scale(std::span<uint16_t> samples, unsigned white, unsigned new_white) {
  if (white == new_white) return;
  for (uint16_t& sample : samples) {
    if (sample > white)
      throw std::runtime_error(
          faf::format("it has a value of {}, over its maxval of {}", sample, white));
    sample = (sample * new_white + white / 2) / white;
  }
}

}  // namespace

bool is_pnm(std::string_view bytes) {
  return bytes.size() > 1 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6';
}

void decode_pnm(std::string_view bytes, Image& image) {
  Reader reader(bytes);
  const int form = reader.take(2)[1] - '0';
  const bool plain = form <= 3;
  const bool bitmap = form % 3 == 1;
  const size_t channels = form % 3 == 0 ? 3 : 1;
  const int width = reader.number();
  const int height = reader.number();
  const int white = bitmap ? 1 : reader.number();
  check_size(width, height);
  if (white < 1 || white > 65535)
    throw std::runtime_error(faf::format("its maxval is {}, not from 1 to 65535", white));
  reader.take(1);
  const size_t count = channels * width * height;
  reader.need(bitmap ? count / 8 : count);
  image.resize(width, height);
  if (form == 6 && white == 255) {
    reader.take(count).copy(reinterpret_cast<char*>(image.rgb.data()), count);
    return;
  }
  std::vector<uint16_t> samples(count);
  const bool deep = white > 255;
  bitmap ? read_bits(reader, plain, width, samples) : read_samples(reader, plain, deep, samples);
  scale(samples, white, deep ? 65535 : 255);
  if (deep) return reduce_depth(samples, image);
  for (size_t i = 0; i < image.rgb.size(); ++i) image.rgb[i] = samples[channels == 3 ? i : i / 3];
}

}  // namespace faf::io

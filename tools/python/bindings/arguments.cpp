#include "tools/python/bindings/arguments.h"

#include <nanobind/stl/array.h>

#include <algorithm>
#include <climits>
#include <stdexcept>
#include <string>

namespace faf::python {
namespace {

using namespace nb::literals;
using Array = nb::ndarray<nb::ro>;

// DLPack's number for the stream that a null cudaStream_t stands for.
constexpr int kLegacyDefaultStream = 1;

std::string type_of(nb::handle object) { return nb::inst_name(object).c_str(); }

bool is_gpu(int device) {
  return device == nb::device::cuda::value || device == nb::device::cuda_managed::value;
}

bool is_host(int device) {
  return device == nb::device::cpu::value || device == nb::device::cuda_host::value;
}

// A GPU tensor's owner makes the stream that it is given wait for the pixels. Left to itself,
// nanobind would name no stream, and PyTorch would then not wait at all.
nb::object exported_from_gpu(const ImageLike& image) {
  const auto capsule = [&] { return image.attr("__dlpack__")("stream"_a = kLegacyDefaultStream); };
  const nb::object torch = nb::module_::import_("sys").attr("modules").attr("get")("torch");
  if (torch.is_none() || !nb::isinstance(image, torch.attr("Tensor"))) return capsule();
  // PyTorch exports only from its current GPU.
  const nb::object scope = torch.attr("cuda").attr("device")(image.attr("__dlpack_device__")()[1]);
  const auto leave = [&] { scope.attr("__exit__")(nb::none(), nb::none(), nb::none()); };
  scope.attr("__enter__")();
  nb::object result;
  try {
    result = capsule();
  } catch (...) {
    leave();
    throw;
  }
  leave();
  return result;
}

nb::object exported(const ImageLike& image) {
  if (!nb::hasattr(image, "__dlpack_device__")) return image;
  const int device = nb::cast<int>(image.attr("__dlpack_device__")()[0]);
  if (is_gpu(device)) return exported_from_gpu(image);
  if (is_host(device)) return image;
  throw std::invalid_argument("the image is neither in host memory nor in a CUDA GPU's");
}

Array to_array(const ImageLike& image) {
  Array array;
  const bool is_array = !image.is_none() && nb::try_cast(exported(image), array, false);
  if (is_array && array.dtype() == nb::dtype<uint8_t>()) return array;
  const std::string message =
      nb::hasattr(image, "dtype")
          ? std::string("the image's dtype is ") + nb::str(nb::getattr(image, "dtype")).c_str() +
                ", but must be uint8, with values from 0 to 255"
          : "the image is a " + type_of(image) + ", but must be a uint8 array or DLPack tensor";
  throw nb::type_error(message.c_str());
}

[[noreturn]] void refuse_shape(const Array& array, const std::string& cause) {
  std::string sizes;
  for (size_t i = 0; i < array.ndim(); ++i)
    sizes += (i == 0 ? "" : ", ") + std::to_string(array.shape(i));
  throw std::invalid_argument("the image's shape is (" + sizes + "), but " + cause);
}

bool is_nv12(PixelFormat format) {
  return format == PixelFormat::kNv12 || format == PixelFormat::kNv12Bt709;
}

bool is_channel_count(size_t size) { return size == 1 || size == 3 || size == 4; }

PixelFormat with_alpha(PixelFormat format) {
  return format == PixelFormat::kRgb ? PixelFormat::kRgba : PixelFormat::kBgra;
}

}  // namespace

Box to_box(const BoxLike& numbers) {
  // Tensors do not call themselves sequences. Sets have no order, and bytes are not numbers.
  const bool is_row = nb::hasattr(numbers, "__getitem__") && nb::hasattr(numbers, "__len__") &&
                      !nb::isinstance<nb::bytes>(numbers) && !nb::isinstance<nb::dict>(numbers);
  std::array<float, 4> values = {};
  if (is_row && nb::len(numbers) == 4 && nb::try_cast(nb::tuple(numbers), values))
    return {values[0], values[1], values[2], values[3]};
  const std::string message = std::string("the box is ") + nb::repr(numbers).c_str() +
                              ", but must be four numbers: x, y, w, h";
  throw nb::type_error(message.c_str());
}

PixelFormat to_format(std::string_view name) {
  if (name == "rgb") return PixelFormat::kRgb;
  if (name == "bgr") return PixelFormat::kBgr;
  if (name == "nv12") return PixelFormat::kNv12;
  if (name == "nv12_bt709") return PixelFormat::kNv12Bt709;
  throw std::invalid_argument("the format '" + std::string(name) +
                              "' is not rgb, bgr, nv12 or nv12_bt709");
}

Frame::Frame(const ImageLike& image, PixelFormat format) : array_(to_array(image)) {
  read_shape(format);
  view_.on_gpu = is_gpu(array_.device_type());
  in_place_ = fit_strides();
  if (view_.on_gpu && !in_place_)
    throw std::invalid_argument("a GPU image's pixels must be side by side: make it contiguous");
}

void Frame::read_shape(PixelFormat format) {
  const size_t dimensions = array_.ndim();
  if (dimensions != 2 && (dimensions != 3 || !is_channel_count(array_.shape(2)))) {
    refuse_shape(array_, dimensions == 3 && is_channel_count(array_.shape(0))
                             ? "the channels must come last: (height, width, channels)"
                             : "must be (height, width), or (height, width, 1, 3 or 4)");
  }
  channels_ = dimensions == 3 ? static_cast<int>(array_.shape(2)) : 1;
  size_t height = array_.shape(0);
  if (is_nv12(format)) {
    if (channels_ != 1 || height % 3 != 0)
      refuse_shape(array_, "NV12's must be (height * 3 / 2, width)");
    height = height / 3 * 2;
  } else if (channels_ != 3) {
    format = channels_ == 1 ? PixelFormat::kGrey : with_alpha(format);
  }
  const size_t width = array_.shape(1);
  if (std::min(width, height) < 2 || std::max(width, height) > kMaxImageSide)
    refuse_shape(array_, "its sides must be from 2 to " + std::to_string(kMaxImageSide));
  view_ = {static_cast<const uint8_t*>(array_.data()), static_cast<int>(width),
           static_cast<int>(height), format};
}

// Changes the view only if it can describe the array as it lies.
bool Frame::fit_strides() {
  const int64_t row_step = array_.stride(0);
  const int64_t pixel_step = array_.stride(1);
  const int64_t channel_step = channels_ == 1 ? 1 : array_.stride(2);
  ImageView view = view_;
  if (channels_ == 3 && channel_step == -1) {
    view.pixels -= 2;
    view.format = view.format == PixelFormat::kRgb ? PixelFormat::kBgr : PixelFormat::kRgb;
  } else if (channel_step != 1) {
    return false;
  }
  // Three channels of four. The byte after the last pixel can be read if it is in the same word.
  const bool in_words = reinterpret_cast<uintptr_t>(view.pixels) % 4 == 0 && row_step % 4 == 0;
  if (channels_ == 3 && pixel_step == 4 && in_words) {
    view.format = with_alpha(view.format);
  } else if (pixel_step != channels_) {
    return false;
  }
  if (row_step < view.width * pixel_step || row_step > INT_MAX / view.height) return false;
  view.row_bytes = row_step;
  view_ = view;
  return true;
}

void Frame::pack() {
  const auto rows = static_cast<int64_t>(array_.shape(0));
  const int64_t row_step = array_.stride(0);
  const int64_t pixel_step = array_.stride(1);
  const int64_t channel_step = channels_ == 1 ? 1 : array_.stride(2);
  const int channels = channels_;
  const int width = view_.width;
  packed_.resize(array_.size());
  for (int64_t row = 0; row < rows; ++row) {
    for (int channel = 0; channel < channels; ++channel) {
      const uint8_t* const from = view_.pixels + row * row_step + channel * channel_step;
      uint8_t* const to = &packed_[row * width * channels + channel];
      for (int x = 0; x < width; ++x) to[x * channels] = from[x * pixel_step];
    }
  }
}

ImageView Frame::view() {
  if (in_place_) return view_;
  pack();
  return {packed_.data(), view_.width, view_.height, view_.format};
}

}  // namespace faf::python

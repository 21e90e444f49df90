// Python's frames and boxes as the library's.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <string_view>
#include <vector>

#include "faf/tracker.h"

namespace faf::python {

namespace nb = nanobind;

// Any object is let in under these names, so that a wrong one can be told what is wrong with it.
inline bool is_anything(PyObject* /*object*/) { return true; }
class ImageLike : public nb::object {
  NB_OBJECT(ImageLike, object, "object", is_anything)
};
class BoxLike : public nb::object {
  NB_OBJECT(BoxLike, object, "collections.abc.Iterable[typing.SupportsFloat]", is_anything)
};

Box to_box(const BoxLike& numbers);

// From "rgb", "bgr", "nv12" or "nv12_bt709".
PixelFormat to_format(std::string_view name);

// Holds an array's pixels for one call. It is made and destroyed under the GIL.
class Frame {
 public:
  // `format` tells the order of colours, or that the array is NV12. Its shape tells the rest.
  Frame(const ImageLike& image, PixelFormat format);

  // The array's own memory, or a packed copy if no view can describe its strides. Needs no GIL.
  ImageView view();

 private:
  void read_shape(PixelFormat format);
  bool fit_strides();
  void pack();

  nb::ndarray<nb::ro> array_;
  int channels_ = 1;
  ImageView view_ = {};
  bool in_place_ = false;
  std::vector<uint8_t> packed_;
};

}  // namespace faf::python

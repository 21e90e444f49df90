#include "tools/keys/join.h"

#include <cmath>

#include "kernels/rules/box.h"

namespace faf::keys {

Filled join(const Filled& forwards, const Filled& backwards) {
  const size_t length = forwards.size() - 1;
  Filled joined = {forwards[0]};
  for (size_t i = 1; i < length; ++i) {
    const Box& a = forwards[i].box;
    const Box& b = backwards[i].box;
    const float along = static_cast<float>(i) / static_cast<float>(length);
    const bool agree = ops::overlap({a.x, a.y, a.w, a.h}, {b.x, b.y, b.w, b.h}) > 0.5F;
    Result result =
        (1 - along) * forwards[i].score > along * backwards[i].score ? forwards[i] : backwards[i];
    if (agree) {
      result.box = {std::lerp(a.x, b.x, along), std::lerp(a.y, b.y, along),
                    std::lerp(a.w, b.w, along), std::lerp(a.h, b.h, along)};
    } else if (result.status == Status::kTracked) {
      result.status = Status::kUncertain;
    }
    joined.push_back(result);
  }
  return joined;
}

}  // namespace faf::keys

// Plane geometry. Pixel i is centred on coordinate i.
#pragma once

#include <cmath>

#include "kernels/core/host_device.h"

namespace faf::ops {

struct Vec2 {
  float x, y;
};

FAF_HD inline Vec2 operator+(Vec2 a, Vec2 b) { return {a.x + b.x, a.y + b.y}; }
FAF_HD inline Vec2 operator-(Vec2 a, Vec2 b) { return {a.x - b.x, a.y - b.y}; }
FAF_HD inline Vec2 operator*(Vec2 a, float k) { return {a.x * k, a.y * k}; }
FAF_HD inline float length(Vec2 a) { return sqrtf(a.x * a.x + a.y * a.y); }

// NaN gives `low`, so the result is always safe to turn into an index.
FAF_HD inline float clamp(float value, float low, float high) {
  return value > low ? (value < high ? value : high) : low;
}

struct Box {
  float x, y, w, h;

  FAF_HD static Box around(Vec2 centre, Vec2 size) {
    return {centre.x - size.x / 2, centre.y - size.y / 2, size.x, size.y};
  }
  FAF_HD Vec2 size() const { return {w, h}; }
  FAF_HD Vec2 centre() const { return {x + w / 2, y + h / 2}; }
};

FAF_HD inline Box enclosing(const Box& a, const Box& b) {
  const Vec2 corner = {fminf(a.x, b.x), fminf(a.y, b.y)};
  return {corner.x, corner.y, fmaxf(a.x + a.w, b.x + b.w) - corner.x,
          fmaxf(a.y + a.h, b.y + b.h) - corner.y};
}

FAF_HD inline float overlap(const Box& a, const Box& b) {
  const float w = fminf(a.x + a.w, b.x + b.w) - fmaxf(a.x, b.x);
  const float h = fminf(a.y + a.h, b.y + b.h) - fmaxf(a.y, b.y);
  return w > 0 && h > 0 ? w * h / (a.w * a.h + b.w * b.h - w * h) : 0;
}

}  // namespace faf::ops

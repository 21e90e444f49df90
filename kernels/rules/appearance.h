// What a target looks like, apart from its filter: identity embeddings, and a thumbnail that tells
// whether anything has moved. A whole team calls these.
#pragma once

#include "kernels/rules/state.h"

namespace faf::ops {

template <class Team>
FAF_HD float dot(const float* a, const float* b) {
  float sum = 0;
  for (int i = Team::rank(); i < Appearance::kEmbedding; i += Team::size()) sum += a[i] * b[i];
  return Team::sum(sum);
}

template <class Team>
FAF_HD float inverse_norm(const float* embedding) {
  return 1 / sqrtf(dot<Team>(embedding, embedding) + 1e-12F);
}

// `embeddings` has one for each of the first `count` candidates.
template <class Team>
FAF_HD void compare_embeddings(const float* embeddings, int count, const Appearance& known,
                               SearchedArea& area) {
  const float recent_scale = inverse_norm<Team>(known.recent);
  for (int i = 0; i < count; ++i) {
    const float* const embedding = embeddings + i * Appearance::kEmbedding;
    const float scale = inverse_norm<Team>(embedding);
    const float first = dot<Team>(embedding, known.first) * scale;
    const float recent = dot<Team>(embedding, known.recent) * scale * recent_scale;
    if (Team::rank() != 0) continue;
    area.candidates[i].first_cosine = clamp(first, -1, 1);
    area.candidates[i].recent_cosine = clamp(recent, -1, 1);
  }
}

// Blends the embedding, at unit length, into a remembered one.
template <class Team>
FAF_HD void blend_embedding(const float* embedding, float rate, float* remembered) {
  const float scale = inverse_norm<Team>(embedding);
  for (int i = Team::rank(); i < Appearance::kEmbedding; i += Team::size())
    remembered[i] += rate * (embedding[i] * scale - remembered[i]);
}

inline constexpr int kThumbnailPoints = Appearance::kThumbnailSide * Appearance::kThumbnailSide;

// The part of a frame that its own crop covers. A GPU may hold no other.
struct CropPixels {
  const Frame& frame;
  Box bounds;

  FAF_HD CropPixels(const Frame& whole, const TargetState& state, const TargetRules& rules)
      : frame(whole),
        bounds(Box::around(state.crop_centre,
                           crop_middle(rules.crop_side) * (2 * state.crop_scale))) {}
};

// The green or luma of 2 x 2 pixels, on a grid that reaches a little past the box.
FAF_HD inline float thumbnail_point(const CropPixels& crop, const Box& box, int point) {
  const Frame& frame = crop.frame;
  const Box& bounds = crop.bounds;
  const auto share = [](int step) {
    return 1.2F * (static_cast<float>(step) / (Appearance::kThumbnailSide - 1) - 0.5F);
  };
  const Vec2 at = box.centre() + Vec2{box.w * share(point % Appearance::kThumbnailSide),
                                      box.h * share(point / Appearance::kThumbnailSide)};
  const int x = to_index(floorf(clamp(at.x, bounds.x, bounds.x + bounds.w)) - frame.origin.x,
                         frame.width - 2);
  const int y = to_index(floorf(clamp(at.y, bounds.y, bounds.y + bounds.h)) - frame.origin.y,
                         frame.height - 2);
  const uint8_t* const top = frame.pixels + static_cast<std::ptrdiff_t>(y) * frame.row_bytes +
                             x * frame.pixel_bytes + frame.colour_offsets[1];
  const uint8_t* const bottom = top + frame.row_bytes;
  return static_cast<float>(top[0] + top[frame.pixel_bytes] + bottom[0] +
                            bottom[frame.pixel_bytes]);
}

template <class Team>
FAF_HD void take_thumbnail(const CropPixels& crop, TargetState& state) {
  for (int i = Team::rank(); i < kThumbnailPoints; i += Team::size())
    state.appearance.thumbnail[i] = thumbnail_point(crop, Box::around(state.centre, state.size), i);
}

// Whether the picture differs from the thumbnail by less than this share of its contrast. The
// thumbnail is kept while that holds, so a slow movement adds up until it counts.
template <class Team>
FAF_HD bool is_still(const CropPixels& crop, const TargetState& state, float share) {
  const float* const thumbnail = state.appearance.thumbnail;
  float sum = 0;
  for (int i = Team::rank(); i < kThumbnailPoints; i += Team::size()) sum += thumbnail[i];
  const float mean = Team::sum(sum) / kThumbnailPoints;
  float contrast = 0;
  float change = 0;
  for (int i = Team::rank(); i < kThumbnailPoints; i += Team::size()) {
    const float now = thumbnail_point(crop, Box::around(state.centre, state.size), i);
    contrast += (thumbnail[i] - mean) * (thumbnail[i] - mean);
    change += (now - thumbnail[i]) * (now - thumbnail[i]);
  }
  contrast = Team::sum(contrast);
  return Team::sum(change) < share * share * contrast;
}

}  // namespace faf::ops

#include "tools/video/packet_index.h"

#include "tools/video/demuxer.h"

namespace faf::video {
namespace {

// No codec stores a frame so far from its turn.
constexpr int kMostReordering = 64;
// An MPEG-4 packet of up to this size may be a placeholder, which gives no frame.
constexpr int kMostPlaceholderBytes = 19;

// VP8 has packets that are never shown, and interlaced H.264 and HEVC may have one for each field.
bool has_a_packet_for_each_frame(const AVCodecParameters& codec) {
  switch (codec.codec_id) {
    case AV_CODEC_ID_H264:
    case AV_CODEC_ID_HEVC:
      return codec.field_order == AV_FIELD_PROGRESSIVE || codec.field_order == AV_FIELD_UNKNOWN;
    case AV_CODEC_ID_AV1:
    case AV_CODEC_ID_VP9:
    case AV_CODEC_ID_MPEG2VIDEO:
    case AV_CODEC_ID_MPEG4:
    case AV_CODEC_ID_FFV1:
      return true;
    default:
      const AVCodecDescriptor* const kind = avcodec_descriptor_get(codec.codec_id);
      return kind != nullptr && (kind->props & AV_CODEC_PROP_INTRA_ONLY) != 0;
  }
}

}  // namespace

std::optional<Index> index_packets(Source source, int64_t first, size_t frame, double time) {
  source.keep_sound = false;
  Damage damage;
  Demuxer demuxer(source, damage);
  const AVStream& stream = demuxer.video();
  if (!has_a_packet_for_each_frame(*stream.codecpar)) return std::nullopt;
  const auto seconds = [&](int64_t stamp) {
    return to_seconds(av_sat_sub64(*microseconds(stamp, stream), *microseconds(first, stream)));
  };
  const int fewest_bytes =
      stream.codecpar->codec_id == AV_CODEC_ID_MPEG4 ? kMostPlaceholderBytes + 1 : 1;

  Index index;
  std::vector<int64_t>& stamps = index.stamps;
  std::vector<int64_t> key_stamps;
  bool left_out = false;
  int64_t latest_dts = AV_NOPTS_VALUE;
  for (int beyond = 0; beyond < kMostReordering;) {
    const Owned<AVPacket> packet = demuxer.read();
    if (!packet) break;
    // Where the clock is set back, the stamps no longer give the order.
    const bool set_back = packet->dts != AV_NOPTS_VALUE && packet->dts < latest_dts;
    if (packet->pts == AV_NOPTS_VALUE || set_back || packet->size < fewest_bytes) return {};
    latest_dts = std::max(latest_dts, packet->dts);
    if ((packet->flags & AV_PKT_FLAG_DISCARD) != 0) continue;
    // Frames before the first do not decode. But stamps that only count packets say nothing of
    // that.
    left_out |= packet->pts < first;
    if (packet->pts < first) continue;
    stamps.push_back(packet->pts);
    if (packet->pts > first && (packet->flags & AV_PKT_FLAG_KEY) != 0)
      key_stamps.push_back(packet->pts);
    if (stamps.size() > frame && seconds(packet->pts) >= time) ++beyond;
  }

  index.reordered = !std::ranges::is_sorted(stamps);
  std::ranges::sort(stamps);
  std::ranges::sort(key_stamps);
  const bool may_only_count = stream.codecpar->video_delay > 0 && !index.reordered;
  if (damage.take() || (left_out && may_only_count) || stamps.empty() || stamps[0] != first ||
      std::ranges::adjacent_find(stamps) != stamps.end())
    return std::nullopt;
  index.frames = stamps.size();
  std::ranges::transform(stamps, std::back_inserter(index.times), seconds);
  for (const int64_t stamp : key_stamps)
    index.keys.push_back(std::ranges::lower_bound(stamps, stamp) - stamps.begin());
  return index;
}

}  // namespace faf::video

#include "tools/video/pictures.h"

extern "C" {
#include <libavutil/display.h>
#include <libavutil/pixdesc.h>
}

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/core/format.h"

namespace faf::video {
namespace {

using Matrix = std::array<int32_t, 9>;

// With 16-bit RGB on offer, a phone's 10-bit video would be stretched as a thermal camera's is.
constexpr AVPixelFormat kFormats[] = {AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUVJ420P, AV_PIX_FMT_RGB24,
                                      AV_PIX_FMT_GRAY8,   AV_PIX_FMT_GRAY16,   AV_PIX_FMT_NONE};

const uint8_t* display_matrix(const AVStream& stream, const AVFrame& frame) {
  if (const AVFrameSideData* own = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX))
    return own->data;
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100)
  const AVPacketSideData* const stated =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  return stated == nullptr ? nullptr : stated->data;
#else
  return av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
}

std::string filters_for(const Turn& turn) {
  // vflip only negates the rows' stride, so a filter that copies comes after it.
  constexpr const char* kQuarters[] = {"", "transpose=clock,", "vflip,hflip,", "transpose=cclock,"};
  const int64_t degrees = std::lround(turn.clockwise_degrees);
  const std::string filters =
      degrees % 90 == 0 ? kQuarters[degrees / 90 % 4] : faf::format("rotate={}*PI/180,", degrees);
  return turn.mirrored ? filters + "hflip," : filters;
}

// The tracker reads YUV of BT.601 and BT.709 itself.
bool needs_rgb(AVColorSpace matrix) {
  return matrix == AVCOL_SPC_BT2020_NCL || matrix == AVCOL_SPC_BT2020_CL ||
         matrix == AVCOL_SPC_SMPTE240M;
}

bool is_yuv(int format) { return format == AV_PIX_FMT_YUV420P || format == AV_PIX_FMT_YUVJ420P; }

std::string filters_for(const AVFrame& frame, const Turn& turn) {
  const AVPixelFormat format = avcodec_find_best_pix_fmt_of_list(
      kFormats, static_cast<AVPixelFormat>(frame.format), 0, nullptr);
  if (format == AV_PIX_FMT_NONE) throw std::runtime_error("its pixel format is unknown");
  std::string filters = faf::format("format={},", av_get_pix_fmt_name(format)) + filters_for(turn);
  // Only from 8-bit 4:2:0 is that fast, and then it would leave out an odd last column.
  if (is_yuv(format) && needs_rgb(frame.colorspace))
    filters += frame.width % 2 + frame.height % 2 == 0 ? "format=rgb24,"
                                                       : "scale=flags=accurate_rnd,format=rgb24,";
  return filters + (frame.linesize[0] < 0 ? "copy" : "null");
}

}  // namespace

Turn turn_of(const AVStream& stream, const AVFrame& frame) {
  const uint8_t* const stated = display_matrix(stream, frame);
  if (stated == nullptr) return {};
  Matrix matrix = {};
  std::memcpy(matrix.data(), stated, sizeof matrix);
  const bool mirrored = int64_t{matrix[0]} * matrix[4] < int64_t{matrix[1]} * matrix[3];
  av_display_matrix_flip(matrix.data(), static_cast<int>(mirrored), 0);
  const double anticlockwise = av_display_rotation_get(matrix.data());
  if (std::isnan(anticlockwise)) return {};
  return {std::fmod(360 - anticlockwise, 360), mirrored};
}

Picture to_picture(AVFrame& frame, const Turn& turn, Filter& filter) {
  const std::shared_ptr<AVFrame> result = filter.apply(frame, filters_for(frame, turn));
  Picture picture = {.width = result->width, .height = result->height, .owner = result};
  if (is_yuv(result->format)) picture.layout = Picture::Layout::kYuv420;
  if (result->format == AV_PIX_FMT_GRAY16) picture.layout = Picture::Layout::kPacked16;
  if (result->format == AV_PIX_FMT_RGB24) picture.channels = 3;
  std::copy_n(result->data, 3, picture.planes.begin());
  std::copy_n(result->linesize, 3, picture.row_bytes.begin());
  picture.full_range =
      result->format == AV_PIX_FMT_YUVJ420P || result->color_range == AVCOL_RANGE_JPEG;
  picture.bt709 = result->colorspace == AVCOL_SPC_BT709;
  if (result->sample_aspect_ratio.num > 0)
    picture.pixel_aspect = av_q2d(result->sample_aspect_ratio);
  return picture;
}

}  // namespace faf::video

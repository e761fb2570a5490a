#include "planes.h"

extern "C" {
#include <libavutil/csp.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

namespace feedline::media::ffmpeg {
namespace {

using Matrix = decltype(Planes::to_rgb);

constexpr Matrix kFromGbr = {{{0, 0, 1, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}}};
constexpr Matrix kFromYcgco = {{{1, -1, 1, 0}, {1, 1, 0, 0}, {1, -1, -1, 0}}};

bool is_ycbcr(const AVPixFmtDescriptor& format) {
  return format.nb_components >= 3 && (format.flags & AV_PIX_FMT_FLAG_RGB) == 0;
}

bool is_three_byte_planes(const AVPixFmtDescriptor& format) {
  return format.nb_components >= 3 && (format.flags & AV_PIX_FMT_FLAG_PLANAR) != 0 &&
         format.comp[0].depth == 8 && format.comp[1].plane != format.comp[2].plane;
}

/// From luma in 0 to 255 and chroma about 0. A stream that names no matrix gets BT.601.
Matrix from_centered(AVColorSpace space) {
  if (space == AVCOL_SPC_YCGCO) return kFromYcgco;
  const AVLumaCoefficients* luma = av_csp_luma_coeffs_from_avcsp(space);
  if (luma == nullptr || space == AVCOL_SPC_RGB)
    luma = av_csp_luma_coeffs_from_avcsp(AVCOL_SPC_BT470BG);
  const double red = av_q2d(luma->cr);
  const double green = av_q2d(luma->cg);
  const double blue = av_q2d(luma->cb);
  return {{{1, 0, 2 * (1 - red), 0},
           {1, -2 * (1 - blue) * blue / green, -2 * (1 - red) * red / green, 0},
           {1, 2 * (1 - blue), 0, 0}}};
}

Matrix from_ycbcr(const AVFrame& frame) {
  const bool full_range = frame.color_range == AVCOL_RANGE_JPEG;
  Matrix matrix = from_centered(frame.colorspace);
  for (auto& [luma, blue, red, constant] : matrix) {
    luma *= full_range ? 1 : 255.0 / 219;
    blue *= full_range ? 1 : 255.0 / 224;
    red *= full_range ? 1 : 255.0 / 224;
    constant = -(luma * (full_range ? 0 : 16)) - (128 * (blue + red));
  }
  return matrix;
}

const AVPixFmtDescriptor& format_of(const AVFrame& frame) {
  return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
}

}  // namespace

void PlaneViewer::free_scaler(SwsContext** scaler) { sws_freeContext(*scaler); }

const AVFrame& PlaneViewer::convert(const AVFrame& frame, AVPixelFormat format) {
  const Log log;
  scaler_.reset(sws_getCachedContext(
      scaler_.release(), frame.width, frame.height, static_cast<AVPixelFormat>(frame.format),
      frame.width, frame.height, format, SWS_POINT | SWS_BITEXACT | SWS_ACCURATE_RND, nullptr,
      nullptr, nullptr));
  const std::string failure = fmt::format("{} pixels cannot be converted", format_of(frame).name);
  log.check(scaler_ ? 0 : AVERROR(ENOSYS), failure);
  if (converted_->width != frame.width || converted_->height != frame.height ||
      converted_->format != format) {
    av_frame_unref(converted_.get());
    converted_->width = frame.width;
    converted_->height = frame.height;
    converted_->format = format;
    if (av_frame_get_buffer(converted_.get(), 0) < 0) throw std::bad_alloc();
  }
  if (format_of(frame).nb_components < 3) {
    // Grey is taken as full range, unless it says otherwise.
    const int* table = sws_getCoefficients(SWS_CS_DEFAULT);
    sws_setColorspaceDetails(scaler_.get(), table, int{frame.color_range != AVCOL_RANGE_MPEG},
                             table, 1, 0, 1 << 16, 1 << 16);
  }
  log.check(sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, converted_->data,
                      converted_->linesize),
            failure);
  return *converted_;
}

Planes PlaneViewer::view(const AVFrame& frame) {
  const AVPixFmtDescriptor& format = format_of(frame);
  const AVPixelFormat nearest = !is_ycbcr(format)           ? AV_PIX_FMT_GBRP
                                : format.log2_chroma_h != 0 ? AV_PIX_FMT_YUV420P
                                : format.log2_chroma_w != 0 ? AV_PIX_FMT_YUV422P
                                                            : AV_PIX_FMT_YUV444P;
  const AVFrame& bytes = is_three_byte_planes(format) ? frame : convert(frame, nearest);
  return {.height = bytes.height,
          .width = bytes.width,
          .data = {bytes.data[0], bytes.data[1], bytes.data[2]},
          .stride = {bytes.linesize[0], bytes.linesize[1], bytes.linesize[2]},
          .row_shift = format_of(bytes).log2_chroma_h,
          .column_shift = format_of(bytes).log2_chroma_w,
          .is_ycbcr = is_ycbcr(format),
          .to_rgb = is_ycbcr(format) ? from_ycbcr(frame) : kFromGbr};
}

}  // namespace feedline::media::ffmpeg

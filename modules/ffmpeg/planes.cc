#include "planes.h"

#include <algorithm>

extern "C" {
#include <libavutil/csp.h>
#include <libavutil/opt.h>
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

const AVPixFmtDescriptor& format_of(const AVFrame& frame) {
  return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
}

}  // namespace

bool is_interlaced(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
  return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
#else
  return frame.interlaced_frame != 0;
#endif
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

void PlaneViewer::free_scaler(SwsContext** scaler) { sws_freeContext(*scaler); }

void PlaneViewer::prepare(const AVFrame& frame, AVPixelFormat format) {
  const Kind kind = {frame.width,       frame.height,          frame.format,
                     frame.color_range, frame.chroma_location, format};
  if (kind == kind_) return;
  kind_ = {};
  const Log log;
  av_frame_unref(converted_.get());
  converted_->width = frame.width;
  converted_->height = frame.height;
  converted_->format = format;
  if (av_frame_get_buffer(converted_.get(), 0) < 0) throw std::bad_alloc();

  scaler_.reset(allocated(sws_alloc_context()));
  const auto set = [&](const char* name, int value) {
    av_opt_set_int(scaler_.get(), name, value, 0);
  };
  set("srcw", frame.width);
  set("dstw", frame.width);
  set("srch", frame.height);
  set("dsth", frame.height);
  set("src_format", frame.format);
  set("dst_format", format);
  set("sws_flags", SWS_BILINEAR | SWS_ACCURATE_RND);
  // Levels of YCbCr keep their range. Grey has the full one, unless it says otherwise.
  const int full_range = int{frame.color_range != AVCOL_RANGE_MPEG};
  set("src_range", full_range);
  set("dst_range", format == AV_PIX_FMT_GBRP ? 1 : full_range);
  if (format_of(frame).log2_chroma_w == 1 &&
      (frame.chroma_location == AVCHROMA_LOC_LEFT || frame.chroma_location == AVCHROMA_LOC_TOPLEFT))
    set("src_h_chr_pos", 0);
  log.check(sws_init_context(scaler_.get(), nullptr, nullptr),
            fmt::format("{} pixels cannot be converted", format_of(frame).name));
  kind_ = kind;
}

const AVFrame& PlaneViewer::convert(const AVFrame& frame, AVPixelFormat format) {
  prepare(frame, format);
  const Log log;
  log.check(sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, converted_->data,
                      converted_->linesize),
            "its pixels cannot be converted");
  return *converted_;
}

const AVFrame& PlaneViewer::weave(const AVFrame& frame) {
  prepare(frame, AV_PIX_FMT_YUV422P);
  const std::ptrdiff_t last = (frame.height - 1) / 2;
  for (int plane = 0; plane < 3; ++plane) {
    for (std::ptrdiff_t y = 0; y < frame.height; ++y) {
      const std::ptrdiff_t from = plane == 0 ? y : std::min((y / 4 * 2) + (y % 2), last);
      std::copy_n(frame.data[plane] + (from * frame.linesize[plane]),
                  plane == 0 ? frame.width : (frame.width + 1) / 2,
                  converted_->data[plane] + (y * converted_->linesize[plane]));
    }
  }
  return *converted_;
}

/// Chroma is interpolated for just those frames for which FFmpeg's own way to RGB does that.
const AVFrame& PlaneViewer::as_bytes(const AVFrame& frame) {
  const AVPixFmtDescriptor& format = format_of(frame);
  if (!is_ycbcr(format))
    return frame.format == AV_PIX_FMT_GBRP ? frame : convert(frame, AV_PIX_FMT_GBRP);
  const bool is_odd =
      format.log2_chroma_w > 1 || (format.log2_chroma_h != 0 && frame.height % 2 != 0);
  if (!is_three_byte_planes(format) || is_odd) {
    const bool has_pairs = format.log2_chroma_w != 0 && frame.width % 2 == 0;
    return convert(frame, has_pairs ? AV_PIX_FMT_YUV422P : AV_PIX_FMT_YUV444P);
  }
  const bool shares_rows = format.log2_chroma_h == 1 && format.log2_chroma_w == 1;
  return shares_rows && is_interlaced(frame) ? weave(frame) : frame;
}

Planes PlaneViewer::view(const AVFrame& frame) {
  const AVPixFmtDescriptor& format = format_of(frame);
  const AVFrame& bytes = as_bytes(frame);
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

#include "nvdec.h"

#include <bit>
#include <utility>

#include "planes.h"

// With these, FFmpeg's header needs no CUDA toolkit.
#define CUDA_VERSION 12000  // NOLINT(modernize-macro-to-enum)
using CUcontext = struct CUctx_st*;
using CUstream = struct CUstream_st*;

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
#include <libavutil/pixdesc.h>
}

namespace feedline::media::ffmpeg {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
  host().throw_error(cause + ": use device='cpu', and give the loader device='cuda'");
  std::abort();
}

bool has_nvdec(const AVCodec& decoder) {
  // The wrappers, such as h264_cuvid, reorder frames in their own way.
  if (av_codec_is_decoder(&decoder) == 0 || decoder.wrapper_name != nullptr) return false;
  for (int i = 0; const AVCodecHWConfig* config = avcodec_get_hw_config(&decoder, i); ++i) {
    if (config->device_type == AV_HWDEVICE_TYPE_CUDA) return true;
  }
  return false;
}

}  // namespace

// FFmpeg would make a context of its own, and refuses a primary one that torch has started.
Nvdec::Nvdec(Hardware hardware) : device_(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA)) {
  if (!device_) refuse("this FFmpeg was built without CUDA");
  auto* cuda =
      static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(device_->data)->hwctx);
  cuda->cuda_ctx = std::bit_cast<CUcontext>(hardware.context);
  cuda->stream = std::bit_cast<CUstream>(hardware.stream);
  const Log log;
  if (const int result = av_hwdevice_ctx_init(device_.get()); result < 0)
    refuse(fmt::format("NVDEC cannot be used ({})", log.cause(result)));
}

CodecPtr Nvdec::new_decoder(AVCodecID codec) {
  void* position = nullptr;
  while (const AVCodec* decoder = av_codec_iterate(&position)) {
    if (decoder->id != codec || !has_nvdec(*decoder)) continue;
    CodecPtr context(allocated(avcodec_alloc_context3(decoder)));
    context->thread_count = 1;
    context->hw_device_ctx = allocated(av_buffer_ref(device_.get()));
    context->opaque = this;
    context->get_format = choose_format;
    return context;
  }
  refuse(fmt::format("this FFmpeg cannot decode {} with NVDEC", avcodec_get_name(codec)));
}

/// If the GPU fails to start, FFmpeg asks again without it.
AVPixelFormat Nvdec::choose_format(AVCodecContext* codec, const AVPixelFormat* offered) {
  while (*offered != AV_PIX_FMT_NONE && *offered != AV_PIX_FMT_CUDA) ++offered;
  auto& self = *static_cast<Nvdec*>(codec->opaque);
  self.has_refused_ = *offered == AV_PIX_FMT_NONE;
  if (!self.has_refused_) ++self.decoders_created_;
  return *offered;
}

void Nvdec::check(const AVCodecContext& codec, int result, const Log& log) {
  const bool has_refused = std::exchange(has_refused_, false);
  if (!log.driver_error().empty()) refuse(fmt::format("NVDEC failed ({})", log.driver_error()));
  if (result == AVERROR_EXTERNAL || result == AVERROR(ENOMEM) ||
      log.error() == "No decoder surfaces left") {
    refuse(fmt::format("NVDEC failed ({})", log.cause(result)));
  }
  if (!has_refused) return;
  const char* format = av_get_pix_fmt_name(codec.sw_pix_fmt);
  refuse(fmt::format("this GPU's NVDEC cannot decode {} of {}x{} in {} ({})",
                     avcodec_get_name(codec.codec_id), codec.width, codec.height,
                     format != nullptr ? format : "that format", log.cause(AVERROR(ENOSYS))));
}

Planes Nvdec::view(const AVFrame& frame) {
  if (frame.format != AV_PIX_FMT_CUDA) refuse("FFmpeg did not use NVDEC for this codec");
  const auto* pool = reinterpret_cast<const AVHWFramesContext*>(frame.hw_frames_ctx->data);
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(pool->sw_format);
  // FFmpeg crops a frame on a GPU only on the right and below.
  const auto top = static_cast<int>(frame.crop_top);
  const auto left = static_cast<int>(frame.crop_left);
  Planes planes{.height = frame.height - top,
                .width = frame.width - left,
                .row_shift = format.log2_chroma_h,
                .column_shift = format.log2_chroma_w,
                .has_fields = format.log2_chroma_h == 1 && is_interlaced(frame),
                .to_rgb = from_ycbcr(frame)};
  for (int plane = 0; plane < 3; ++plane) {
    const AVComponentDescriptor& levels = format.comp[plane];
    planes.stride[plane] = frame.linesize[levels.plane];
    planes.step[plane] = levels.step;
    const std::ptrdiff_t row = top >> (plane > 0 ? planes.row_shift : 0);
    const std::ptrdiff_t column = left >> (plane > 0 ? planes.column_shift : 0);
    // Deeper levels fill their 16 bits from the top, and only the upper byte is taken.
    planes.data[plane] = frame.data[levels.plane] + (row * planes.stride[plane]) +
                         (column * levels.step) + levels.offset + (levels.depth > 8 ? 1 : 0);
  }
  return planes;
}

}  // namespace feedline::media::ffmpeg

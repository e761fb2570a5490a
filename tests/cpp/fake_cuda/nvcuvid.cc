// NVDEC, as FFmpeg's parsers call it. It tells each frame by its slices. An H.264 frame comes out
// right only if the surfaces that it builds on hold earlier frames of its own video.

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <span>

#include "state.h"
#include "video.h"

// After cuda.h, whose types it then uses.
#include <ffnvcodec/dynlink_cuviddec.h>

extern "C" {
#include <libavutil/pixdesc.h>
}

namespace feedline::fake_cuda {
namespace {

struct Surface {
  std::size_t packet;
  bool is_right;
};

struct VideoDecoder {
  bool is_deep() const { return info.OutputFormat == cudaVideoSurfaceFormat_P016; }
  std::size_t pitch() const { return ((info.ulTargetWidth * (is_deep() ? 2 : 1)) + 256) & ~255; }
  std::size_t frame_bytes() const { return pitch() * info.ulTargetHeight * 3 / 2; }

  int gpu;
  CUVIDDECODECREATEINFO info;
  std::vector<std::optional<Surface>> surfaces;
  std::size_t next_packet = 0;
  /// A copy that is yet to be made holds the address weakly.
  std::map<unsigned long long, std::shared_ptr<std::byte>> mapped{};
};

Handles<VideoDecoder>& video_decoders() {
  static auto* const only = new Handles<VideoDecoder>("NVDEC decoder");
  return *only;
}

VideoDecoder& decoder_of(CUvideodecoder handle, const Call& call) {
  VideoDecoder& decoder = *video_decoders().at(handle);
  rule(decoder.gpu == call.gpu(), "NVDEC is called on another GPU");
  return decoder;
}

CUresult result_of(const Call& call) { return call.fails() ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS; }

bool builds_on_its_own(const VideoDecoder& decoder, const CUVIDPICPARAMS& frame,
                       std::size_t packet) {
  if (decoder.info.CodecType != cudaVideoCodec_H264 || frame.intra_pic_flag != 0) return true;
  const KnownPacket& own = known_packets()[packet];
  // In an open group, frames after a key frame may still list some from before it.
  const std::size_t first = own.key > own.video_start ? known_packets()[own.key - 1].key : own.key;
  return std::ranges::all_of(frame.CodecSpecific.h264.dpb, [&](const CUVIDH264DPBENTRY& entry) {
    if (entry.used_for_reference == 0 || entry.PicIdx < 0) return true;
    const std::optional<Surface>& surface = decoder.surfaces.at(entry.PicIdx);
    return surface && surface->packet >= first && surface->packet < packet;
  });
}

/// As NV12 or P016.
void write_frame(const VideoDecoder& decoder, const AVFrame& frame, std::byte* out) {
  const int depth = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format))->comp[0].depth;
  for (int plane = 0; plane < 3; ++plane) {
    const int shift = plane > 0 ? 1 : 0;
    std::byte* first = out + (shift * decoder.pitch() * decoder.info.ulTargetHeight);
    for (std::ptrdiff_t y = 0; y < frame.height >> shift; ++y) {
      const std::uint8_t* from = frame.data[plane] + (y * frame.linesize[plane]);
      std::byte* to = first + (y * decoder.pitch());
      for (int x = 0; x < frame.width >> shift; ++x) {
        const int at = (x << shift) + (plane / 2);
        if (decoder.is_deep()) {
          reinterpret_cast<std::uint16_t*>(to)[at] = reinterpret_cast<const std::uint16_t*>(from)[x]
                                                     << (16 - depth);
        } else {
          to[at] = std::byte{from[x]};
        }
      }
    }
  }
}

}  // namespace

extern "C" {

CUresult cuvidGetDecoderCaps(CUVIDDECODECAPS* caps) {
  const Call call(__func__);
  call.gpu();
  caps->bIsSupported = caps->eChromaFormat == cudaVideoChromaFormat_420 ? 1 : 0;
  caps->nMinWidth = caps->nMinHeight = 16;
  caps->nMaxWidth = caps->nMaxHeight = 4096;
  caps->nMaxMBCount = 65536;
  return result_of(call);
}

CUresult cuvidCreateDecoder(CUvideodecoder* decoder, CUVIDDECODECREATEINFO* info) {
  const Call call(__func__);
  if (!call.fails())
    video_decoders().add(decoder, {call.gpu(), *info, {info->ulNumDecodeSurfaces, std::nullopt}});
  return result_of(call);
}

CUresult cuvidDestroyDecoder(CUvideodecoder handle) {
  const Call call(__func__);
  const std::shared_ptr<VideoDecoder> decoder = video_decoders().remove(handle);
  call.require_gpu(decoder->gpu);
  rule(decoder->mapped.empty() || has_failed(), "a decoder is destroyed with a frame mapped");
  decoder->mapped.clear();
  return result_of(call);
}

CUresult cuvidDecodePicture(CUvideodecoder handle, CUVIDPICPARAMS* frame) {
  const Call call(__func__);
  VideoDecoder& decoder = decoder_of(handle, call);
  std::optional<Surface>& surface = decoder.surfaces.at(frame->CurrPicIdx);
  surface.reset();
  if (call.fails()) return result_of(call);
  constexpr std::size_t kStartCode = 3;
  const std::string_view slices(reinterpret_cast<const char*>(frame->pBitstreamData),
                                frame->nBitstreamDataLen);
  const std::size_t packet =
      find_packet(slices.substr(frame->pSliceDataOffsets[frame->nNumSlices - 1] + kStartCode),
                  decoder.next_packet);
  surface = {packet, builds_on_its_own(decoder, *frame, packet)};
  decoder.next_packet = packet + 1;
  return CUDA_SUCCESS;
}

CUresult cuvidMapVideoFrame64(CUvideodecoder handle, int index, unsigned long long* address,
                              unsigned* pitch, CUVIDPROCPARAMS* options) {
  const Call call(__func__);
  VideoDecoder& decoder = decoder_of(handle, call);
  rule(decoder.mapped.size() < decoder.info.ulNumOutputSurfaces, "too many frames are mapped");
  if (call.fails()) return result_of(call);
  const std::shared_ptr<std::byte> memory(allocate_on(decoder.gpu, decoder.frame_bytes()),
                                          free_on_gpu);
  *address = std::bit_cast<unsigned long long>(memory.get());
  *pitch = decoder.pitch();
  decoder.mapped.emplace(*address, memory);
  const std::optional<Surface>& surface = decoder.surfaces.at(index);
  if (!surface || !surface->is_right) return CUDA_SUCCESS;
  enqueue(options->output_stream, decoder.gpu,
          [&decoder, frame = known_packets()[surface->packet].frame, out = std::weak_ptr(memory)] {
            if (out.expired() || !frame) return;
            Access access(decoder.gpu);
            access.open(out.lock().get());
            write_frame(decoder, *frame, out.lock().get());
          });
  return CUDA_SUCCESS;
}

CUresult cuvidUnmapVideoFrame64(CUvideodecoder handle, unsigned long long address) {
  const Call call(__func__);
  rule(decoder_of(handle, call).mapped.erase(address) == 1, "what is unmapped was not mapped");
  return result_of(call);
}
}

}  // namespace feedline::fake_cuda

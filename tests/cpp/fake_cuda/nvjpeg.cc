// nvJPEG, on libjpeg. Like the hardware engine, it writes at once, takes every file for YCbCr, and
// reports no damage.

#include <nvjpeg.h>

#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>
#include <vector>

// After <cstdio>, which it needs.
#include <jpeglib.h>

#include "control.h"
#include "state.h"

namespace feedline::fake_cuda {
namespace {

struct JpegLibrary {
  int gpu;
  bool is_hardware;
  int children = 0;
};

struct JpegParser {
  std::shared_ptr<JpegLibrary> library;
  unsigned width = 0;
  unsigned height = 0;
  bool is_supported = false;
};

struct JpegState {
  std::shared_ptr<JpegLibrary> library;
  /// 0 until it is initialised, and after a failure.
  int batch_size = 0;
  /// Expires when the stream is done with the last batch.
  std::weak_ptr<void> running{};
};

struct Nvjpeg {
  Nvjpeg() {
    std::atexit([] { is_torn_down = true; });
  }

  static inline bool is_torn_down = false;
  Handles<JpegLibrary> libraries{"nvJPEG handle"};
  Handles<JpegParser> parsers{"nvJPEG parser"};
  Handles<JpegState> states{"nvJPEG state"};
};

Nvjpeg& nvjpeg() {
  static auto* const only = new Nvjpeg;
  rule(!Nvjpeg::is_torn_down, "nvJPEG is called after it has torn itself down");
  return *only;
}

const std::shared_ptr<JpegLibrary>& library_of(nvjpegHandle_t handle, const Call& call) {
  const std::shared_ptr<JpegLibrary>& library = nvjpeg().libraries.at(handle);
  rule(library->gpu == call.gpu(), "nvJPEG is called on another GPU");
  return library;
}

nvjpegStatus_t status_of(const Call& call) {
  return call.fails() ? NVJPEG_STATUS_ALLOCATOR_FAILURE : NVJPEG_STATUS_SUCCESS;
}

std::string_view text_of(const unsigned char* file, std::size_t size) {
  return {reinterpret_cast<const char*>(file), size};
}

/// Feedline has read the header before, so libjpeg finds no fatal error in it.
class JpegFile : public jpeg_decompress_struct {
 public:
  explicit JpegFile(std::string_view file) : jpeg_decompress_struct{} {
    err = jpeg_std_error(&errors_);
    errors_.output_message = [](j_common_ptr /*jpeg*/) {};
    jpeg_create_decompress(this);
    jpeg_mem_src(this, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_read_header(this, TRUE);
  }
  JpegFile(const JpegFile&) = delete;
  JpegFile& operator=(const JpegFile&) = delete;
  ~JpegFile() { jpeg_destroy_decompress(this); }

  /// It stops at the first damage, and leaves the rest as it was.
  void decode(int gpu, const nvjpegImage_t& out) {
    Access access(gpu);
    rule(out.pitch[0] >= std::size_t{3} * image_width, "an output's rows are too short");
    access.open(out.channel[0], out.pitch[0] * image_height);
    jpeg_color_space = JCS_YCbCr;
    out_color_space = JCS_RGB;
    jpeg_start_decompress(this);
    while (output_scanline < output_height && errors_.num_warnings == 0) {
      JSAMPROW row = out.channel[0] + (output_scanline * out.pitch[0]);
      jpeg_read_scanlines(this, &row, 1);
    }
  }

 private:
  jpeg_error_mgr errors_{};
};

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

nvjpegStatus_t nvjpegCreateEx(nvjpegBackend_t backend, nvjpegDevAllocator_t* /*on_device*/,
                              nvjpegPinnedAllocator_t* /*pinned*/, unsigned flags,
                              nvjpegHandle_t* handle) {
  const Call call(__func__);
  call.is_unsafe_in_capture();
  const bool is_hardware = backend == NVJPEG_BACKEND_HARDWARE;
  rule(is_hardware || backend == NVJPEG_BACKEND_GPU_HYBRID, "the fake knows two backends");
  rule(flags == ((NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION) | (NVJPEG_FLAGS_BITSTREAM_STRICT)),
       "the fake knows one set of flags");
  if (is_hardware && call.gpu() != 0) return NVJPEG_STATUS_ARCH_MISMATCH;
  if (!call.fails()) nvjpeg().libraries.add(handle, {call.gpu(), is_hardware});
  return status_of(call);
}

nvjpegStatus_t nvjpegDestroy(nvjpegHandle_t handle) {
  const Call call(__func__);
  const std::shared_ptr<JpegLibrary> library = nvjpeg().libraries.remove(handle);
  call.require_gpu(library->gpu);
  rule(library->children == 0, "an nvJPEG handle is destroyed before its parsers and states");
  return status_of(call);
}

nvjpegStatus_t nvjpegJpegStreamCreate(nvjpegHandle_t handle, nvjpegJpegStream_t* parser) {
  const Call call(__func__);
  const std::shared_ptr<JpegLibrary>& library = library_of(handle, call);
  if (call.fails()) return status_of(call);
  nvjpeg().parsers.add(parser, {library});
  ++library->children;
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStreamDestroy(nvjpegJpegStream_t parser) {
  const Call call(__func__);
  --nvjpeg().parsers.remove(parser)->library->children;
  return status_of(call);
}

nvjpegStatus_t nvjpegJpegStreamParseHeader(nvjpegHandle_t handle, const unsigned char* file,
                                           std::size_t size, nvjpegJpegStream_t parser) {
  const Call call(__func__);
  const JpegFile jpeg(text_of(file, size));
  const bool errs = text_of(file, size).find(kParserErrs) != std::string_view::npos;
  *nvjpeg().parsers.at(parser) = {library_of(handle, call), jpeg.image_width,
                                  jpeg.image_height * (errs ? 2 : 1),
                                  jpeg.progressive_mode == FALSE && jpeg.max_h_samp_factor <= 2};
  return status_of(call);
}

nvjpegStatus_t nvjpegJpegStreamGetFrameDimensions(nvjpegJpegStream_t parser, unsigned* width,
                                                  unsigned* height) {
  const Call call(__func__);
  *width = nvjpeg().parsers.at(parser)->width;
  *height = nvjpeg().parsers.at(parser)->height;
  return status_of(call);
}

nvjpegStatus_t nvjpegDecodeBatchedSupported(nvjpegHandle_t handle, nvjpegJpegStream_t parser,
                                            int* is_unsupported) {
  const Call call(__func__);
  library_of(handle, call);
  *is_unsupported = nvjpeg().parsers.at(parser)->is_supported ? 0 : 1;
  return status_of(call);
}

nvjpegStatus_t nvjpegJpegStateCreate(nvjpegHandle_t handle, nvjpegJpegState_t* state) {
  const Call call(__func__);
  call.is_unsafe_in_capture();
  const std::shared_ptr<JpegLibrary>& library = library_of(handle, call);
  if (call.fails()) return status_of(call);
  nvjpeg().states.add(state, {library});
  ++library->children;
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegJpegStateDestroy(nvjpegJpegState_t handle) {
  const Call call(__func__);
  const std::shared_ptr<JpegState> state = nvjpeg().states.remove(handle);
  call.require_gpu(state->library->gpu);
  rule(state->running.expired(), "an nvJPEG state is destroyed while its batch runs");
  --state->library->children;
  return status_of(call);
}

nvjpegStatus_t nvjpegDecodeBatchedInitialize(nvjpegHandle_t library, nvjpegJpegState_t handle,
                                             int batch_size, int threads,
                                             nvjpegOutputFormat_t format) {
  const Call call(__func__);
  JpegState& state = *nvjpeg().states.at(handle);
  rule(state.library == library_of(library, call) && batch_size > 0 && threads > 0 &&
           format == NVJPEG_OUTPUT_RGBI,
       "a batch is begun with wrong arguments");
  rule(state.running.expired(), "an nvJPEG state is used again while its batch runs");
  state.batch_size = call.fails() ? 0 : batch_size;
  return status_of(call);
}

nvjpegStatus_t nvjpegDecodeBatchedPreAllocate(nvjpegHandle_t library, nvjpegJpegState_t state,
                                              int batch_size, int width, int height,
                                              nvjpegChromaSubsampling_t subsampling,
                                              nvjpegOutputFormat_t format) {
  const Call call(__func__);
  call.is_unsafe_in_capture();
  rule(library_of(library, call)->is_hardware &&
           nvjpeg().states.at(state)->batch_size == batch_size && width > 0 && height > 0 &&
           subsampling == NVJPEG_CSS_444 && format == NVJPEG_OUTPUT_RGBI,
       "memory is reserved with wrong arguments");
  return status_of(call);
}

nvjpegStatus_t nvjpegDecodeBatched(nvjpegHandle_t library, nvjpegJpegState_t handle,
                                   const unsigned char* const* files, const std::size_t* sizes,
                                   nvjpegImage_t* outputs, cudaStream_t stream) {
  const Call call(__func__);
  JpegState& state = *nvjpeg().states.at(handle);
  rule(state.library == library_of(library, call) && state.batch_size > 0,
       "a batch is decoded that was not begun");
  const auto running = std::make_shared<int>();
  state.running = running;
  nvjpegStatus_t status = status_of(call);
  for (int i = 0; i < state.batch_size && status == NVJPEG_STATUS_SUCCESS; ++i) {
    const std::string_view file = text_of(files[i], sizes[i]);
    rule(file.find(kParserErrs) == std::string_view::npos, "an image overruns its output");
    if (file.find(kEngineFails) != std::string_view::npos) {
      status = NVJPEG_STATUS_EXECUTION_FAILED;
    } else {
      JpegFile(file).decode(call.gpu(), outputs[i]);
    }
    enqueue(stream, call.gpu(), [running, file, copy = std::string(file)] {
      rule(file == copy, "a JPEG's bytes changed before the stream was done with them");
    });
  }
  if (status != NVJPEG_STATUS_SUCCESS) state.batch_size = 0;
  return status;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace feedline::fake_cuda

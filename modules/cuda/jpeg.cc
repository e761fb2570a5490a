#include "jpeg.h"

#if __has_include(<nvjpeg.h>)

#include <nvjpeg.h>

#include <vector>

#include "runtime.h"

namespace feedline::gpu {
namespace {

struct Nvjpeg {
  void* library = dlopen(("libnvjpeg.so." + std::to_string(NVJPEG_VER_MAJOR)).c_str(), RTLD_NOW);
  FEEDLINE_LOAD(nvjpegCreateEx);
  FEEDLINE_LOAD(nvjpegJpegStateCreate);
  FEEDLINE_LOAD(nvjpegJpegStateDestroy);
  FEEDLINE_LOAD(nvjpegJpegStreamCreate);
  FEEDLINE_LOAD(nvjpegJpegStreamDestroy);
  FEEDLINE_LOAD(nvjpegJpegStreamParseHeader);
  FEEDLINE_LOAD(nvjpegJpegStreamGetJpegEncoding);
  FEEDLINE_LOAD(nvjpegJpegStreamGetComponentsNum);
  FEEDLINE_LOAD(nvjpegDecodeBatchedSupported);
  FEEDLINE_LOAD(nvjpegDecodeBatchedInitialize);
  FEEDLINE_LOAD(nvjpegDecodeBatched);
};

const Nvjpeg& nvjpeg() {
  static const Nvjpeg loaded;
  return loaded;
}

bool succeeded(nvjpegStatus_t status) { return status == NVJPEG_STATUS_SUCCESS; }

class BatchDecoder final : public JpegEngine::Decoder {
 public:
  BatchDecoder(nvjpegHandle_t handle, nvjpegJpegState_t state)
      : handle_(handle), state_(state, nvjpeg().nvjpegJpegStateDestroy) {}

  bool decode(std::span<const JpegTask> images, cudaStream_t stream) override {
    files_.clear();
    sizes_.clear();
    outputs_.clear();
    for (const JpegTask& image : images) {
      files_.push_back(reinterpret_cast<const unsigned char*>(image.encoded.data()));
      sizes_.push_back(image.encoded.size());
      outputs_.push_back({{reinterpret_cast<unsigned char*>(image.out)},
                          {static_cast<std::size_t>(image.row_stride)}});
    }
    return succeeded(nvjpeg().nvjpegDecodeBatchedInitialize(
               handle_, state_.get(), static_cast<int>(images.size()), 1, NVJPEG_OUTPUT_RGBI)) &&
           succeeded(nvjpeg().nvjpegDecodeBatched(handle_, state_.get(), files_.data(),
                                                  sizes_.data(), outputs_.data(), stream));
  }

 private:
  nvjpegHandle_t handle_;
  std::unique_ptr<nvjpegJpegState, decltype(&nvjpegJpegStateDestroy)> state_;
  // They stay until the stream is done with them.
  std::vector<const unsigned char*> files_;
  std::vector<std::size_t> sizes_;
  std::vector<nvjpegImage_t> outputs_;
};

/// It lives as long as its GPU, and so never lets go of its handle.
class Engine final : public JpegEngine {
 public:
  explicit Engine(nvjpegHandle_t handle) : handle_(handle) {}

  bool can_decode(std::span<const std::byte> jpeg) override {
    const Nvjpeg& api = nvjpeg();
    nvjpegJpegStream_t parsed = nullptr;
    if (!succeeded(api.nvjpegJpegStreamCreate(handle_, &parsed))) return false;
    nvjpegJpegEncoding_t encoding = NVJPEG_ENCODING_UNKNOWN;
    unsigned components = 0;
    int refusal = -1;
    const bool is_parsed =
        succeeded(api.nvjpegJpegStreamParseHeader(
            handle_, reinterpret_cast<const unsigned char*>(jpeg.data()), jpeg.size(), parsed)) &&
        succeeded(api.nvjpegJpegStreamGetJpegEncoding(parsed, &encoding)) &&
        succeeded(api.nvjpegJpegStreamGetComponentsNum(parsed, &components)) &&
        succeeded(api.nvjpegDecodeBatchedSupported(handle_, parsed, &refusal));
    api.nvjpegJpegStreamDestroy(parsed);
    return is_parsed && refusal == 0 && encoding == NVJPEG_ENCODING_BASELINE_DCT && components == 3;
  }

  std::unique_ptr<Decoder> new_decoder() override {
    nvjpegJpegState_t state = nullptr;
    if (!succeeded(nvjpeg().nvjpegJpegStateCreate(handle_, &state))) return nullptr;
    return std::make_unique<BatchDecoder>(handle_, state);
  }

 private:
  nvjpegHandle_t handle_;
};

}  // namespace

std::unique_ptr<JpegEngine> JpegEngine::open() {
  if (nvjpeg().library == nullptr) return nullptr;
  // Interpolated chroma is what libjpeg-turbo gives.
  constexpr unsigned kFlags =
      (NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION) | (NVJPEG_FLAGS_BITSTREAM_STRICT);
  for (const nvjpegBackend_t backend : {NVJPEG_BACKEND_HARDWARE, NVJPEG_BACKEND_GPU_HYBRID}) {
    nvjpegHandle_t handle = nullptr;
    if (succeeded(nvjpeg().nvjpegCreateEx(backend, nullptr, nullptr, kFlags, &handle)))
      return std::make_unique<Engine>(handle);
  }
  return nullptr;
}

}  // namespace feedline::gpu

#else

std::unique_ptr<feedline::gpu::JpegEngine> feedline::gpu::JpegEngine::open() { return nullptr; }

#endif

#include "jpeg.h"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <utility>

namespace feedline::gpu {
namespace {

using nvjpeg::Status;

const nvjpeg::Api& api() {
  static const auto* const loaded = new nvjpeg::Api;
  return *loaded;
}

/// nvJPEG tears itself down at exit, perhaps before a static that holds a loader.
std::atomic<bool> is_exiting = false;

/// Handlers run in reverse order, so this must come after nvJPEG has registered its own.
void watch_for_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] { is_exiting = true; });
}

void require_success(Status status, std::string_view doing) {
  if (status == Status::success) return;
  fail(fmt::format(
      "nvJPEG failed to {}: {}. The setting gpu_jpeg_share=0 leaves JPEGs to the CPU", doing,
      status == Status::allocator_failure ? "out of memory"
                                          : fmt::format("status {}", static_cast<int>(status))));
}

/// Throws if the status cannot be due to a file. The engine gives most others for some files.
bool accepts(Status status, std::string_view doing) {
  if (status == Status::not_initialized || status == Status::allocator_failure ||
      status == Status::arch_mismatch) {
    require_success(status, doing);
  }
  return status == Status::success;
}

}  // namespace

void NvjpegDeleter::operator()(nvjpeg::Handle* handle) const {
  if (!is_exiting) api().destroy(handle);
}

void NvjpegDeleter::operator()(nvjpeg::Parser* parser) const {
  if (!is_exiting) api().destroy_parser(parser);
}

void NvjpegDeleter::operator()(nvjpeg::State* state) const {
  if (!is_exiting) api().destroy_state(state);
}

JpegEngine::~JpegEngine() {
  if (!handle_) return;
  const OnGpu on(context_, std::nothrow);
  idle_parsers_.clear();
  handle_.reset();
}

JpegSupport JpegEngine::start(bool accepts_hybrid) {
  if (!api().library.error().empty()) {
    return {JpegBackend::none,
            fmt::format("nvJPEG cannot be loaded, so install the package nvidia-nvjpeg{} ({})",
                        CUDART_VERSION < 13000 ? "-cu12" : "", api().library.error())};
  }
  const std::scoped_lock lock(mutex_);
  if (!handle_) {
    const Status status = create(nvjpeg::Backend::hardware);
    is_hardware_ = status == Status::success;
    why_no_hardware_ = fmt::format(
        "the GPU has no JPEG engine, or the driver's libnvcuvid is missing (nvJPEG's status is {})",
        static_cast<int>(status));
  }
  if (is_hardware_) return {JpegBackend::hardware, {}};
  if (!accepts_hybrid) return {JpegBackend::none, why_no_hardware_};
  if (!handle_) require_success(create(nvjpeg::Backend::gpu_hybrid), "start");
  return {JpegBackend::hybrid, why_no_hardware_};
}

Status JpegEngine::create(nvjpeg::Backend backend) {
  const OnGpu on(context_);
  nvjpeg::Handle* handle = nullptr;
  // Interpolated chroma is what libjpeg-turbo gives.
  const Status status = api().create(
      backend, nullptr, nullptr, nvjpeg::kInterpolatedChroma | nvjpeg::kStrictBitstream, &handle);
  if (status == Status::allocator_failure) require_success(status, "start");
  if (status == Status::success) handle_.reset(handle);
  watch_for_exit();
  return status;
}

NvjpegPtr<nvjpeg::Parser> JpegEngine::take_parser() {
  const std::scoped_lock lock(mutex_);
  if (idle_parsers_.empty()) {
    nvjpeg::Parser* parser = nullptr;
    require_success(api().create_parser(handle_.get(), &parser), "make a parser");
    return NvjpegPtr<nvjpeg::Parser>(parser);
  }
  NvjpegPtr<nvjpeg::Parser> parser = std::move(idle_parsers_.back());
  idle_parsers_.pop_back();
  return parser;
}

bool JpegEngine::can_decode(std::span<const std::byte> jpeg, int height, int width) {
  constexpr std::string_view kDoing = "read a header";
  const OnGpu on(context_);
  NvjpegPtr<nvjpeg::Parser> parser = take_parser();
  unsigned own_width = 0;
  unsigned own_height = 0;
  int is_unsupported = 1;
  const bool is_parsed =
      accepts(api().parse_header(handle_.get(), jpeg.data(), jpeg.size(), parser.get()), kDoing) &&
      accepts(api().get_size(parser.get(), &own_width, &own_height), kDoing) &&
      accepts(api().get_support(handle_.get(), parser.get(), &is_unsupported), kDoing);
  const std::scoped_lock lock(mutex_);
  idle_parsers_.push_back(std::move(parser));
  return is_parsed && is_unsupported == 0 && std::cmp_equal(own_height, height) &&
         std::cmp_equal(own_width, width);
}

JpegBatchDecoder::JpegBatchDecoder(const JpegEngine& engine) : engine_(engine) {
  nvjpeg::State* state = nullptr;
  require_success(api().create_state(engine_.handle_.get(), &state), "make a decoder");
  state_.reset(state);
}

bool JpegBatchDecoder::decode(std::span<const JpegTask> images, cudaStream_t stream) {
  files_.clear();
  sizes_.clear();
  outputs_.clear();
  for (const JpegTask& image : images) {
    files_.push_back(image.encoded.data());
    sizes_.push_back(image.encoded.size());
    outputs_.push_back({{image.out}, {static_cast<std::size_t>(image.row_stride)}});
  }
  nvjpeg::Handle* handle = engine_.handle_.get();
  const auto count = static_cast<int>(images.size());
  // This also resets the state after a batch that failed.
  require_success(api().initialize(handle, state_.get(), count, 1, nvjpeg::kInterleavedRgb),
                  "begin a batch");
  if (engine_.is_hardware_ && count > largest_batch_) {
    // With any size at all, the engine pools its memory and does not allocate for each batch.
    require_success(api().preallocate(handle, state_.get(), count, 1, 1, nvjpeg::kNoSubsampling,
                                      nvjpeg::kInterleavedRgb),
                    "reserve memory");
    largest_batch_ = count;
  }
  return accepts(
      api().decode(handle, state_.get(), files_.data(), sizes_.data(), outputs_.data(), stream),
      "decode a batch");
}

}  // namespace feedline::gpu

#include "media/image/device.h"

#include <feedline/cuda.h>
#include <fmt/core.h>

#include "core/hash.h"
#include "gpu/pending.h"
#include "media/image/jpeg/image.h"
#include "media/image/kernels/resample.h"

namespace feedline::media {
namespace {

static_assert(gpu::RenderTask::kWeightBits == kernels::kWeightBits);
static_assert(gpu::RenderTask::kFineBits == kernels::kFineBits);

// The GPU decodes whole images, while the CPU shrinks a large one as it decodes.
constexpr std::int64_t kMostPixelsOnGpu = 4'000'000;
constexpr double kUsualShare = 0.5;

using Send = std::function<Pixels(gpu::Work&)>;

/// An image whose pixels need not pass through the host.
class GpuImage : public Image {
 public:
  /// Whether `on_gpu` may be called.
  virtual bool can_bypass_host(bool decodes_jpeg) const = 0;
  virtual Send on_gpu(const Rect& rect) = 0;
};

class ResidentImage final : public GpuImage {
 public:
  explicit ResidentImage(Tensor tensor) : tensor_(std::move(tensor)) {}

  Header header() const override {
    const Pixels pixels = Pixels::of(tensor_);
    return {{pixels.height, pixels.width}, pixels.channels, pixels.dtype};
  }
  Region region(const Rect& rect, int reduction) override {
    return wrap_pixels(cuda::to_host(tensor_))->region(rect, reduction);
  }
  bool can_bypass_host(bool /*decodes_jpeg*/) const override { return true; }
  Send on_gpu(const Rect& rect) override {
    return [tensor = tensor_, rect](gpu::Work& work) {
      work.keep(tensor);
      return Pixels::of(tensor).cropped(rect);
    };
  }

 private:
  Tensor tensor_;
};

class GpuJpeg final : public GpuImage {
 public:
  GpuJpeg(std::unique_ptr<Image> on_host, Tensor file, const jpeg::SeekIndex& index,
          gpu::JpegBackend backend)
      : on_host_(std::move(on_host)), file_(std::move(file)), index_(index), backend_(backend) {}

  Header header() const override { return on_host_->header(); }
  Region region(const Rect& rect, int reduction) override {
    return on_host_->region(rect, reduction);
  }

  /// The engine reports no damage, and would leave an earlier image's pixels in its place.
  bool can_bypass_host(bool decodes_jpeg) const override {
    return decodes_jpeg && is_intact_baseline_jpeg(file_.span<std::uint8_t>(), index_);
  }

  Send on_gpu(const Rect& rect) override {
    // A file without an owner lies in a buffer that the next sample overwrites.
    const Tensor file = file_.owner() ? file_ : file_.clone();
    return [file, backend = backend_, size = header().size, rect](gpu::Work& work) {
      Pixels whole{nullptr, size.height, size.width, 3};
      whole.stride = whole.row_bytes();
      std::byte* out = work.scratch(whole.stride * whole.height);
      whole.data = reinterpret_cast<std::uint8_t*>(out);
      const auto decode_on_host = [file, size] {
        const auto image = open_image(file.span<std::uint8_t>(), {});
        return image->region({0, 0, size.height, size.width}, 1).storage;
      };
      work.keep(file);
      work.decode(
          {{file.bytes(), out, whole.stride}, backend, size.height, size.width, decode_on_host});
      return whole.cropped(rect);
    };
  }

 private:
  std::unique_ptr<Image> on_host_;
  Tensor file_;
  const jpeg::SeekIndex& index_;
  gpu::JpegBackend backend_;
};

Send from_host(Image::Region region) {
  return [region = std::move(region)](gpu::Work& work) {
    const Pixels& from = region.pixels;
    const gpu::Work::Staged staged = work.stage(from.row_bytes() * from.height);
    auto* row = reinterpret_cast<std::uint8_t*>(staged.host.data());
    for (int y = 0; y < from.height; ++y) row = std::copy_n(from.row(y), from.row_bytes(), row);
    Pixels sent = from;
    sent.data = reinterpret_cast<std::uint8_t*>(staged.device);
    sent.stride = sent.row_bytes();
    return sent;
  };
}

gpu::RenderTask task_for(Size size, int channels, const Destination& out) {
  gpu::RenderTask task{};
  task.channels = channels;
  task.height = size.height;
  task.width = size.width;
  task.dtype = out.dtype;
  task.channel_step = out.plane_stride != 0 ? out.plane_stride : 1;
  task.column_step = out.plane_stride != 0 ? 1 : channels;
  task.row_step = task.column_step * size.width;
  for (std::size_t channel = 0; channel < out.scale.size(); ++channel) {
    task.sources[channel].scale = out.scale[channel];
    task.sources[channel].offset = out.offset[channel];
  }
  return task;
}

}  // namespace

std::unique_ptr<Image> wrap_anywhere(Tensor pixels) {
  if (!gpu::is_gpu(pixels.device())) return wrap_pixels(std::move(pixels));
  return std::make_unique<ResidentImage>(std::move(pixels));
}

GpuJpegShare::GpuJpegShare(gpu::Gpu& gpu, std::optional<double> fraction)
    : fraction_(fraction.value_or(kUsualShare)),
      support_(fraction_ > 0 ? gpu.backend().start_jpeg_decoder(fraction.has_value())
                             : gpu::JpegSupport{.reason = "gpu_jpeg_share is 0"}) {}

std::string GpuJpegShare::explain() const {
  if (support_.backend == gpu::JpegBackend::none)
    return "the CPU decodes every JPEG: " + support_.reason;
  const bool is_hardware = support_.backend == gpu::JpegBackend::hardware;
  return fmt::format("nvJPEG's {} decodes {:g}% of the JPEGs{}",
                     is_hardware ? "hardware engine" : "hybrid backend", 100 * fraction_,
                     is_hardware ? "" : ": " + support_.reason);
}

std::unique_ptr<Image> GpuJpegShare::wrap(std::unique_ptr<Image> image, Bytes file,
                                          const Tensor& owner, const jpeg::SeekIndex& index) const {
  const Size size = image->header().size;
  const bool is_taken = support_.backend != gpu::JpegBackend::none && file.size() > 2 &&
                        file[0] == 0xFF && file[1] == 0xD8 &&
                        std::int64_t{size.height} * size.width <= kMostPixelsOnGpu &&
                        Random(Hash().add(file.size()).value()).chance(fraction_);
  if (!is_taken) return image;
  const std::span bytes(const_cast<std::uint8_t*>(file.data()), file.size());
  Tensor owned(DType::uint8, {std::ssize(file)}, std::as_writable_bytes(bytes), owner.owner());
  return std::make_unique<GpuJpeg>(std::move(image), std::move(owned), index, support_.backend);
}

gpu::RenderTask::Taps send_taps(gpu::Work& work, const Taps& taps) {
  return {work.send(taps.first), work.send(taps.fixed_weights()), taps.count,
          taps.overshoots ? work.send(taps.fine_weights()) : nullptr};
}

bool GpuRender::can_render(const Image::Header& header) {
  return header.dtype == DType::uint8 && header.channels <= gpu::RenderTask::kMostChannels;
}

void GpuRender::add(Image& image, const Axis& rows, const Axis& columns, const Filter& filter,
                    int reduction, const Destination& out, std::ptrdiff_t offset) {
  auto* direct = dynamic_cast<GpuImage*>(&image);
  if (direct != nullptr && !direct->can_bypass_host(decodes_jpeg_)) direct = nullptr;
  if (direct != nullptr) reduction = 1;
  Frame frame{{},
              resize_taps(rows, filter, reduction),
              resize_taps(columns, filter, reduction),
              task_for({rows.count, columns.count}, image.header().channels, out),
              offset};
  const Rect rect{frame.rows.source_begin, frame.columns.source_begin, frame.rows.source_length,
                  frame.columns.source_length};
  frame.send = direct != nullptr ? direct->on_gpu(rect) : from_host(image.region(rect, reduction));
  frames_.push_back(std::move(frame));
}

void GpuRender::write(Slot& slot, DType dtype, const Shape& shape) && {
  gpu::defer(slot, dtype, shape, [frames = std::move(frames_)](gpu::Work& work, std::byte* out) {
    for (const Frame& frame : frames) {
      const Pixels pixels = frame.send(work);
      const gpu::RenderTask::Taps rows = send_taps(work, frame.rows);
      const gpu::RenderTask::Taps columns = send_taps(work, frame.columns);
      gpu::RenderTask task = frame.task;
      task.out = out + frame.offset;
      task.columns_first = filters_columns_first(frame.rows, frame.columns);
      for (int channel = 0; channel < task.channels; ++channel) {
        gpu::RenderTask::Channel& source = task.sources[channel];
        source.levels = pixels.data + channel;
        source.row_stride = pixels.stride;
        source.column_stride = pixels.channels;
        source.rows = rows;
        source.columns = columns;
      }
      work.add(task);
    }
  });
}

}  // namespace feedline::media

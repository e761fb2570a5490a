#include "media/video/clip.h"

#include <feedline/cuda.h>

#include <algorithm>
#include <tuple>

#include "core/error.h"
#include "core/settings.h"
#include "gpu/work.h"

namespace feedline::media {
namespace {

constexpr int kChannels = 3;

auto fields_of(const ffmpeg::Planes& planes) {
  return std::tuple(planes.row_shift, planes.column_shift, planes.has_fields);
}

Axis part_of(Axis axis, int begin, int count) {
  axis.offset += axis.flipped ? axis.count - begin - count : begin;
  axis.count = count;
  return axis;
}

}  // namespace

class Clip::Frame final : public Image {
 public:
  Frame(std::shared_ptr<Clip> clip, std::size_t position)
      : clip_(std::move(clip)), position_(position) {}

  Header header() const override { return {clip_->framing_.size(), kChannels}; }

  Region region(const Rect& rect, int /*reduction*/) override {
    const auto& [rows, columns, filter] = clip_->framing_;
    Tensor pixels = cuda::to_host(convert(
        {part_of(rows, rect.top, rect.height), part_of(columns, rect.left, rect.width), filter}));
    return {Pixels::of(pixels), std::move(pixels)};
  }

  bool render(const Framing& framing, const Destination& out) {
    if (!clip_->is_whole_) return false;
    if (out.scale.empty() && !clip_->gpu_) {
      clip_->convert(position_, framing, out.data);
    } else {
      const Framing whole = Framing::whole(framing.size());
      resample(Pixels::of(cuda::to_host(convert(framing))), resize_taps(whole.rows, {}),
               resize_taps(whole.columns, {}), out);
    }
    return true;
  }

  Tensor framed(const Framing& framing) { return clip_->is_whole_ ? convert(framing) : Tensor(); }

 private:
  Tensor convert(const Framing& framing) {
    Tensor pixels = clip_->allocate({framing.rows.count, framing.columns.count, kChannels});
    clip_->convert(position_, framing, pixels.data());
    return pixels;
  }

  std::shared_ptr<Clip> clip_;
  std::size_t position_;
};

Clip::Clip(Video video, std::vector<std::int64_t> frames, const Options& options, GpuStats* stats)
    : video_(std::move(video)),
      frames_(std::move(frames)),
      gpu_(options.nvdec ? options.nvdec->gpu() : nullptr),
      playback_(video_, {frames_.begin(), std::ranges::find(frames_, kNoFrame)}, options.runs_on,
                options.nvdec.get(), stats),
      layout_(playback_.show(frames_.front())),
      orientation_(options.rotate ? video_.facts().orientation : 1),
      keep_ycbcr_(options.keep_ycbcr),
      is_whole_(!options.framing) {
  check_image_size(layout_.height, layout_.width);
  const Size shown =
      orientation_ >= 5 ? Size(layout_.width, layout_.height) : Size(layout_.height, layout_.width);
  framing_ = is_whole_ ? Framing::whole(shown) : options.framing(shown);
}

Shape Clip::shape() const {
  return {std::ssize(frames_), framing_.rows.count, framing_.columns.count, kChannels};
}

Tensor Clip::allocate(const Shape& shape) const {
  checked_sample_bytes(shape.elements());
  return gpu_ ? gpu_->allocate(gpu::Gpu::Use::scratch, DType::uint8, shape)
              : Tensor::empty(DType::uint8, shape);
}

void Clip::write(Slot& slot) {
  const Tensor on_gpu = gpu_ ? allocate(shape()) : Tensor();
  const std::span<std::byte> out = on_gpu ? on_gpu.bytes() : slot.allocate(shape());
  for (std::size_t position = 0; position < frames_.size(); ++position)
    convert(position, framing_, out.data() + (out.size() / frames_.size() * position));
  if (on_gpu) slot.set(on_gpu);
}

void Clip::fill_black(std::int64_t bytes, std::byte* out) const {
  if (!gpu_) return static_cast<void>(std::fill_n(out, bytes, std::byte{0}));
  gpu::Work work(gpu_);
  // All of it lies outside an empty source.
  work.add(gpu::ArrangeTask{
      .from = nullptr, .to = out, .axes = {{{bytes, 0, 0, 0}}}, .rank = 1, .item_bytes = 1});
  work.run();
}

void Clip::convert(std::size_t position, const Framing& framing, std::byte* out) {
  if (frames_[position] == kNoFrame)
    return fill_black(std::int64_t{kChannels} * framing.rows.count * framing.columns.count, out);
  const ffmpeg::Planes planes = playback_.show(frames_[position]);
  if (planes.height != layout_.height || planes.width != layout_.width) {
    fail<DataError>("frame {}: the size changes within the clip, from {}x{} to {}x{}",
                    frames_[position], layout_.width, layout_.height, planes.width, planes.height);
  }
  if (!converter_ || converter_->first != framing || fields_of(planes) != fields_of(layout_)) {
    converter_.emplace(framing, FrameConverter(planes, orientation_, framing));
    layout_ = planes;
  }
  if (!gpu_)
    return converter_->second.convert(planes, keep_ycbcr_, reinterpret_cast<std::uint8_t*>(out));
  // At once, since the decoder takes its planes back.
  gpu::Work work(gpu_);
  converter_->second.convert(planes, keep_ycbcr_, work, out);
  work.run_on(playback_.stream());
}

Images Clip::images(const std::shared_ptr<Clip>& clip) {
  Images images;
  for (std::size_t position = 0; position < clip->frames_.size(); ++position)
    images.push_back(std::make_unique<Frame>(clip, position));
  return images;
}

bool render_from_planes(Image& image, const Framing& framing, const Destination& out) {
  auto* frame = dynamic_cast<Clip::Frame*>(&image);
  return frame != nullptr && frame->render(framing, out);
}

Tensor frame_from_planes(Image& image, const Framing& framing) {
  auto* frame = dynamic_cast<Clip::Frame*>(&image);
  return frame != nullptr ? frame->framed(framing) : Tensor();
}

}  // namespace feedline::media

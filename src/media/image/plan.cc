#include "media/image/plan.h"

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "core/settings.h"
#include "gpu/pending.h"
#include "media/image/device.h"
#include "media/image/feature.h"
#include "media/image/warp.h"
#include "media/video/clip.h"

namespace feedline {
namespace {

using media::Axis;

void crop_axis(Axis& axis, int begin, int count) {
  axis.offset += axis.flipped ? axis.count - begin - count : begin;
  axis.count = count;
}

void resize_axis(Axis& axis, const Axis& change) {
  axis = {.begin = axis.begin + axis.offset,
          .length = axis.count,
          .scaled = change.scaled,
          .count = change.scaled,
          .flipped = axis.flipped != change.flipped,
          .lead = axis.flipped ? change.trail : change.lead,
          .trail = axis.flipped ? change.lead : change.trail};
}

bool has_nearest(const media::Filter& filter) {
  return filter.shrinking == media::FilterKernel::nearest ||
         filter.enlarging == media::FilterKernel::nearest;
}

bool is_untouched(const Axis& axis) {
  return axis.begin == 0 && !axis.is_resized() && axis.count == axis.length && !axis.flipped;
}

bool is_same_kind(const media::Image::Header& a, const media::Image::Header& b) {
  return a.size == b.size && a.channels == b.channels && a.dtype == b.dtype &&
         a.orientation == b.orientation;
}

/// The factors that turn a level into (level / white - mean) / std, for each channel.
struct Normalization {
  Normalization(const image::NormalizeOptions& options, int channels, double white) {
    const auto of_channel = [&](const std::vector<double>& values, int channel) {
      if (values.size() != 1 && std::ssize(values) != channels) {
        fail<DataError>("normalize has {} values for {} channels", values.size(), channels);
      }
      return values[values.size() == 1 ? 0 : channel];
    };
    for (int channel = 0; channel < channels; ++channel) {
      const double spread = of_channel(options.std, channel);
      scale.push_back(static_cast<float>(1 / (white * spread)));
      offset.push_back(static_cast<float>(-of_channel(options.mean, channel) / spread));
    }
  }

  std::vector<float> scale;
  std::vector<float> offset;
};

}  // namespace

ImagePlan::ImagePlan(Tensor input, double white) : input_(std::move(input)), white_(white) {
  const Shape& shape = input_.shape();
  if (shape.rank() < 2) return;
  is_clip_ = shape.rank() == 4;
  has_channel_axis_ = shape.rank() > 2;
  if (shape.elements() == 0) fail<DataError>("the image is empty: {}", to_string(shape));
  check_image_size(shape[is_clip_ ? 1 : 0], shape[is_clip_ ? 2 : 1]);

  const Tensor clip =
      is_clip_ ? input_
               : input_.reshaped({1, shape[0], shape[1], has_channel_axis_ ? shape[2] : 1});
  for (std::int64_t i = 0; i < clip.shape()[0]; ++i)
    frames_.push_back(media::wrap_anywhere(clip.row(i)));
  reset();
}

ImagePlan::ImagePlan(std::unique_ptr<media::Image> image, double white) : white_(white) {
  frames_.push_back(std::move(image));
  reset();
}

ImagePlan::Size ImagePlan::size() const {
  if (warp_) return warp_->size;
  return transposed_ ? Size(columns_.count, rows_.count) : Size(rows_.count, columns_.count);
}

void ImagePlan::record_moves(Moves* moves) {
  moves_ = moves;
  if (moves != nullptr && !moves->start && !frames_.empty()) moves->start = size();
}

void ImagePlan::note(const Move& move) {
  if (moves_ != nullptr) moves_->list.push_back(move);
}

void ImagePlan::decode(const std::function<std::unique_ptr<media::Image>(media::Bytes)>& open_file,
                       std::optional<bool> orient) {
  const auto open = [&](const auto& bytes) {
    return open_file({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
  };
  is_clip_ = input_.dtype() == DType::bytes;
  if (!is_clip_) frames_.push_back(open(input_.bytes()));
  for (std::int64_t i = 0; is_clip_ && i < input_.shape()[0]; ++i) {
    with_context(
        [&] { return fmt::format("frame {}", i); },
        [&] {
          frames_.push_back(open(input_.string(i)));
          if (!is_same_kind(frames_.back()->header(), frames_.front()->header())) {
            fail<DataError>("its size, channels or orientation differ from the first frame's");
          }
        });
  }
  if (frames_.empty()) fail<DataError>("the clip has no frames");
  reset();
  if (orient.value_or(true)) turn_upright();
  record_moves(moves_);
  if (moves_ != nullptr) moves_->decoding = {header_.size, header_.orientation, orient};
}

void ImagePlan::load_clip(Frames frames) {
  frames_ = std::move(frames);
  is_clip_ = true;
  reset();
  record_moves(moves_);
}

void ImagePlan::reset() {
  header_ = frames_.front()->header();
  for (const auto& frame : frames_) {
    header_.max_reduction = std::min(header_.max_reduction, frame->header().max_reduction);
  }
  rows_ = Axis::whole(header_.size.height);
  columns_ = Axis::whole(header_.size.width);
  transposed_ = false;
}

void ImagePlan::turn_upright() {
  const Turn turn(header_.orientation);
  transposed_ = turn.transposes;
  across().flipped = turn.flips_across;
  down().flipped = turn.flips_down;
}

void ImagePlan::crop(media::Rect rect) {
  if (warp_) {
    extend_warp(media::shift_by(rect.left, rect.top), {rect.height, rect.width});
  } else {
    crop_axis(down(), rect.top, rect.height);
    crop_axis(across(), rect.left, rect.width);
  }
  note({Move::Kind::shift, size(), -rect.top, -rect.left});
}

void ImagePlan::flip_horizontally() {
  if (warp_) {
    extend_warp({{.xx = -1, .x0 = static_cast<double>(size().width)}}, size());
  } else {
    across().flipped ^= true;
  }
  note({Move::Kind::flip_across, size()});
}

void ImagePlan::flip_vertically() {
  if (warp_) {
    extend_warp({{.yy = -1, .y0 = static_cast<double>(size().height)}}, size());
  } else {
    down().flipped ^= true;
  }
  note({Move::Kind::flip_down, size()});
}

void ImagePlan::resize(Size size, const media::Filter& filter) {
  const Size now = this->size();
  if (size == now) return;
  if (warp_ && warp_->sampling.interpolation == image::Interpolation::bilinear &&
      filter.enlarges_bilinearly(now, size)) {
    extend_warp(media::scale_by(1.0 * now.width / size.width, 1.0 * now.height / size.height),
                size);
  } else {
    resize({.length = now.height, .scaled = size.height},
           {.length = now.width, .scaled = size.width}, filter);
  }
  note({Move::Kind::resize, size});
}

void ImagePlan::resize(const Axis& rows, const Axis& columns, const media::Filter& filter) {
  finish_warp();
  // Nearest is the one filter that a flip does not commute with: it breaks ties to one side.
  if (rows_.is_resized() || columns_.is_resized() ||
      (has_nearest(filter) && (rows_.flipped || columns_.flipped))) {
    set_frames(take_frames());
  }
  resize_axis(down(), rows);
  resize_axis(across(), columns);
  filter_ = filter;
  filter_.is_transposed = transposed_;
}

void ImagePlan::require_color() const {
  if (header_.dtype != DType::uint8 || (header_.channels != 1 && header_.channels != 3)) {
    fail<DataError>("colour ops need uint8 pixels with 1 or 3 channels, not {} with {}",
                    to_string(header_.dtype), header_.channels);
  }
}

void ImagePlan::edit_colors(const std::function<void(const Pixels&)>& change) {
  require_color();
  std::vector<Tensor> frames = take_frames();
  for (const Tensor& frame : frames) change(Pixels::of(frame));
  set_frames(std::move(frames));
}

void ImagePlan::redraw(Size size, const std::function<void(const Pixels&, const Pixels&)>& draw) {
  std::vector<Tensor> frames = take_frames();
  for (Tensor& frame : frames) {
    Tensor drawn = new_frame(size);
    draw(Pixels::of(frame), Pixels::of(drawn));
    frame = std::move(drawn);
  }
  set_frames(std::move(frames));
}

Tensor ImagePlan::new_frame(Size size) const {
  check_image_size(size.height, size.width);
  return Tensor::empty(header_.dtype, {size.height, size.width, header_.channels});
}

void ImagePlan::set_frames(std::vector<Tensor> frames) {
  for (std::size_t i = 0; i < frames.size(); ++i)
    frames_[i] = media::wrap_pixels(std::move(frames[i]));
  reset();
}

std::vector<Tensor> ImagePlan::take_frames() {
  finish_warp();
  std::vector<Tensor> frames;
  for (const auto& image : frames_) {
    Tensor frame = render_frame(*image);
    if (transposed_) {
      Tensor upright = new_frame(size());
      media::transpose(Pixels::of(frame), Pixels::of(upright));
      frame = std::move(upright);
    }
    frames.push_back(std::move(frame));
  }
  return frames;
}

Tensor ImagePlan::render_frame(media::Image& image) const {
  if (is_whole()) {
    Tensor pixels = image.region({0, 0, rows_.count, columns_.count}, 1).storage;
    return pixels.is_unique() ? pixels : pixels.clone();
  }
  Tensor frame = new_frame({rows_.count, columns_.count});
  render(image, {frame.data(), frame.dtype()});
  return frame;
}

bool ImagePlan::is_whole() const {
  return is_untouched(rows_) && is_untouched(columns_) &&
         Size(rows_.count, columns_.count) == header_.size;
}

int ImagePlan::reduction() const {
  if (has_nearest(filter_) || !filter_.antialias) return 1;
  // A reduced JPEG stays close to an antialiased resize only while twice the target size remains.
  const auto allows = [](const Axis& axis, std::int64_t factor) {
    return axis.span() >= 2.0 * factor * axis.scaled;
  };
  int factor = header_.max_reduction;
  while (factor > 1 && !(allows(rows_, factor) && allows(columns_, factor))) factor /= 2;
  return factor;
}

void ImagePlan::render(media::Image& image, const media::Destination& out) const {
  if (media::render_from_planes(image, {rows_, columns_, filter_}, out)) return;
  const int factor = reduction();
  const media::Taps rows = media::resize_taps(rows_, filter_, factor);
  const media::Taps columns = media::resize_taps(columns_, filter_, factor);
  const media::Image::Region region = image.region(
      {rows.source_begin, columns.source_begin, rows.source_length, columns.source_length}, factor);
  media::resample(region.pixels, rows, columns, out);
}

Shape ImagePlan::output_shape(Layout layout) const {
  const std::size_t rank = is_clip_ ? 4 : has_channel_axis_ || normalize_ != nullptr ? 3 : 2;
  const ImageAxes axes = axes_of(layout, rank);
  Shape shape;
  for (std::size_t axis = 0; axis < rank; ++axis) shape.push_back(header_.channels);
  if (axes.frames) shape[*axes.frames] = std::ssize(frames_);
  shape[axes.height] = size().height;
  shape[axes.width] = size().width;
  return shape;
}

void ImagePlan::write(Slot& slot) {
  finish_warp();
  if (transposed_) set_frames(take_frames());
  check_image_size(rows_.count, columns_.count);
  const Layout layout =
      layout_of(normalize_ != nullptr ? normalize_->layout : Layout::hwc, is_clip_);
  const Shape shape = output_shape(layout);
  const bool on_gpu = gpu::is_gpu(slot.feature().device) && media::GpuRender::can_render(header_);

  if (!on_gpu && normalize_ == nullptr && !is_clip_ && is_whole() && !slot.feature().is_fixed()) {
    Tensor pixels = render_frame(*frames_[0]).reshaped(shape);
    return slot.set(std::move(pixels));
  }

  const DType dtype = normalize_ != nullptr ? normalize_->dtype : header_.dtype;
  media::Destination out{on_gpu ? nullptr : slot.allocate(dtype, shape).data(), dtype};
  std::optional<Normalization> factors;
  if (normalize_ != nullptr) {
    factors.emplace(*normalize_, header_.channels, white_of(header_.dtype, white_));
    out.scale = factors->scale;
    out.offset = factors->offset;
  }
  const std::ptrdiff_t plane = std::ptrdiff_t{rows_.count} * columns_.count;
  if (layout == Layout::chw || layout == Layout::tchw) out.plane_stride = plane;
  if (layout == Layout::cthw) out.plane_stride = plane * std::ssize(frames_);
  const std::ptrdiff_t frame_bytes =
      plane * (layout == Layout::cthw ? 1 : header_.channels) * std::ptrdiff_t(item_size(dtype));
  if (on_gpu) return render_on_gpu(slot, out, frame_bytes).write(slot, dtype, shape);
  for (const auto& frame : frames_) {
    render(*frame, out);
    out.data += frame_bytes;
  }
}

media::GpuRender ImagePlan::render_on_gpu(const Slot& slot, const media::Destination& out,
                                          std::ptrdiff_t frame_bytes) const {
  // nvJPEG is worth its start only for a whole batch.
  media::GpuRender all(slot.accepted_pending() == &typeid(gpu::PendingTensor));
  for (std::ptrdiff_t i = 0; i < std::ssize(frames_); ++i) {
    if (Tensor framed = media::frame_from_planes(*frames_[i], {rows_, columns_, filter_})) {
      all.add(*media::wrap_anywhere(std::move(framed)), Axis::whole(rows_.count),
              Axis::whole(columns_.count), {}, 1, out, i * frame_bytes);
    } else {
      all.add(*frames_[i], rows_, columns_, filter_, reduction(), out, i * frame_bytes);
    }
  }
  return all;
}

}  // namespace feedline

#include "media/video/frame_converter.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "gpu/work.h"
#include "media/image/resample.h"
#include "media/image/warp.h"
#include "media/video/mix_planes.h"

namespace feedline::media {
namespace {

using Matrix = decltype(ffmpeg::Planes::to_rgb);

constexpr Matrix kUnchanged = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

/// The same pixels, counted from the other end of a source that is `length` long.
void mirror(Axis& axis, int length) {
  axis.begin = length - axis.begin - axis.length;
  axis.offset = axis.scaled - axis.offset - axis.count;
  axis.flipped ^= true;
  std::swap(axis.lead, axis.trail);
}

/// Where no filter blends them, pixels take the colour of the block that they lie in.
Taps subsampled_taps(const Axis& axis, const Filter& filter, int shift) {
  if (filter.kernel_for(axis) != FilterKernel::nearest)
    return resize_taps(axis, filter, 1 << shift);
  Taps taps = resize_taps(axis, filter);
  const int begin = taps.source_begin >> shift;
  for (int& first : taps.first) first = ((taps.source_begin + first) >> shift) - begin;
  taps.source_length = ((taps.source_begin + taps.source_length - 1) >> shift) + 1 - begin;
  taps.source_begin = begin;
  return taps;
}

/// `rows` for an interlaced frame's chroma, of which each row serves two rows of its own field.
Taps field_taps(const Taps& rows, int height) {
  const int last = (height - 1) / 2;
  Taps taps = rows;
  taps.source_begin = 0;
  taps.source_length = last + 1;
  taps.count = std::min((rows.count / 2) + 4, last + 1);
  taps.weights.assign(std::size_t{1} * taps.count * rows.outputs(), 0);
  for (int output = 0; output < rows.outputs(); ++output) {
    const int top = rows.source_begin + rows.first[output];
    taps.first[output] = std::min(top / 4 * 2, last + 1 - taps.count);
    for (int y = top; y < top + rows.count; ++y) {
      const int tap = std::min((y / 4 * 2) + (y % 2), last) - taps.first[output];
      taps.weights[(output * taps.count) + tap] += rows.weights[(output * rows.count) + y - top];
    }
  }
  return taps;
}

kernels::PlaneMix to_fixed_point(const Matrix& matrix) {
  constexpr double kOne = 1 << kernels::kMixBits;
  kernels::PlaneMix mix{};
  for (int channel = 0; channel < 3; ++channel) {
    for (int plane = 0; plane < 3; ++plane) {
      mix.weights[channel][plane] =
          static_cast<std::int16_t>(std::lrint(matrix[channel][plane] * kOne));
    }
    mix.constants[channel] = static_cast<int>(std::lrint((matrix[channel][3] + 0.5) * kOne));
  }
  return mix;
}

Pixels scratch(Tensor& tensor, int height, int width) {
  if (!tensor) tensor = Tensor::empty(DType::uint8, {height, width, 1});
  return Pixels::of(tensor);
}

}  // namespace

FrameConverter::FrameConverter(const ffmpeg::Planes& like, int orientation, Framing framing)
    : is_transposed_(orientation >= 5) {
  auto& [rows, columns, filter] = framing;
  const int mirrors = (orientation - 1) % 4;
  if (mirrors == 1 || mirrors == 2) mirror(columns, is_transposed_ ? like.height : like.width);
  if (mirrors == 2 || mirrors == 3) mirror(rows, is_transposed_ ? like.width : like.height);
  if (is_transposed_) std::swap(rows, columns);
  full_ = {resize_taps(rows, filter), resize_taps(columns, filter)};
  subsampled_ = {like.has_fields ? field_taps(full_.rows, like.height)
                                 : subsampled_taps(rows, filter, like.row_shift),
                 subsampled_taps(columns, filter, like.column_shift)};
}

Pixels FrameConverter::frame_plane(const ffmpeg::Planes& planes, std::size_t plane) {
  const auto& [rows, columns] = plane == 0 ? full_ : subsampled_;
  const Pixels stored{.data = const_cast<std::uint8_t*>(planes.data[plane]),
                      .channels = 1,
                      .stride = planes.stride[plane]};
  Pixels pixels = stored.cropped(
      {rows.source_begin, columns.source_begin, rows.source_length, columns.source_length});
  if (!rows.is_copy() || !columns.is_copy()) {
    const Pixels framed = scratch(framed_[plane], rows.outputs(), columns.outputs());
    resample(pixels, rows, columns, {framed_[plane].data(), DType::uint8});
    pixels = framed;
  }
  if (!is_transposed_) return pixels;
  const Pixels upright = scratch(upright_[plane], pixels.width, pixels.height);
  transpose(pixels, upright);
  return upright;
}

void FrameConverter::convert(const ffmpeg::Planes& planes, bool keep_ycbcr, std::uint8_t* out) {
  if (keep_ycbcr && !planes.is_ycbcr)
    fail<DataError>("it is stored as RGB or grey, so image_type must be RGB");
  const kernels::PlaneMix mix = to_fixed_point(keep_ycbcr ? kUnchanged : planes.to_rgb);
  const std::array framed = {frame_plane(planes, 0), frame_plane(planes, 1),
                             frame_plane(planes, 2)};
  const std::ptrdiff_t width = framed[0].width;
  for (int y = 0; y < framed[0].height; ++y) {
    kernels::mix_planes({framed[0].row(y), framed[1].row(y), framed[2].row(y)}, mix, width,
                        out + (3 * width * y));
  }
}

void FrameConverter::convert(const ffmpeg::Planes& planes, bool keep_ycbcr, gpu::Work& work,
                             std::byte* out) const {
  static_assert(gpu::RenderTask::kMixBits == kernels::kMixBits);
  const kernels::PlaneMix mix = to_fixed_point(keep_ycbcr ? kUnchanged : planes.to_rgb);
  const std::int64_t height = full_.rows.outputs();
  const std::int64_t width = full_.columns.outputs();
  gpu::RenderTask task{.sources = {},
                       .channels = 3,
                       .height = full_.rows.outputs(),
                       .width = full_.columns.outputs(),
                       .mixes = true,
                       .out = out,
                       .dtype = DType::uint8,
                       .row_step = is_transposed_ ? 3 : 3 * width,
                       .column_step = is_transposed_ ? 3 * height : 3,
                       .channel_step = 1,
                       .columns_first = filters_columns_first(full_.rows, full_.columns)};
  for (std::size_t plane = 0; plane < 3; ++plane) {
    const auto& [rows, columns] = plane == 0 ? full_ : subsampled_;
    const std::int64_t stride = planes.stride[plane];
    const std::int64_t step = planes.step[plane];
    task.sources[plane] = {
        planes.data[plane] + (rows.source_begin * stride) + (columns.source_begin * step),
        stride,
        step,
        send_taps(work, rows),
        send_taps(work, columns),
        mix.weights[plane],
        mix.constants[plane],
        1,
        0};
  }
  work.add(task);
}

}  // namespace feedline::media

#include "media/image/resample.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/buffer_pool.h"
#include "core/error.h"
#include "core/half.h"
#include "media/image/kernels/resample.h"

namespace feedline::media {
namespace {

using kernels::kBlockColumns;

std::ptrdiff_t whole_blocks(std::ptrdiff_t count) {
  return (count + kBlockColumns - 1) / kBlockColumns * kBlockColumns;
}

class FixedWeights {
 public:
  explicit FixedWeights(const Taps& taps)
      : coarse_(taps.fixed_weights()),
        fine_(taps.fine_weights()),
        per_output_(taps.count + (taps.count % 2)) {}

  const std::int16_t* coarse_from(int output) const { return &coarse_[output * per_output_]; }
  const std::int16_t* fine_from(int output) const {
    return fine_.empty() ? nullptr : &fine_[output * per_output_];
  }

 private:
  std::vector<std::int16_t> coarse_;
  std::vector<std::int16_t> fine_;
  std::ptrdiff_t per_output_;
};

/// Filters bytes in strips of rows that stay in the cache. Filtering down the rows suits SIMD, and
/// filtering along them does not, so a strip is turned on its side for that, and then turned back.
/// Mirroring and splitting the channels into planes cost nothing on the way.
class StripResampler {
 public:
  StripResampler(const Pixels& source, const Taps& rows, const Taps& columns,
                 const Destination& out)
      : source_(source),
        rows_(rows),
        columns_(columns),
        out_(out),
        row_weights_(rows),
        column_weights_(columns),
        planes_(out.plane_stride != 0 ? source.channels : 1),
        run_(std::ptrdiff_t{columns.outputs()} * source.channels / planes_),
        stride_(std::max(whole_blocks(source.row_bytes()), whole_blocks(run_) * planes_)),
        scratch_(BufferPool::shared().acquire(2 * stride_ * kStripRows)),
        front_(static_cast<std::uint8_t*>(scratch_.get())),
        back_(front_ + (stride_ * kStripRows)) {
    for (std::ptrdiff_t i = 0; i < run_ * planes_ && !out.scale.empty(); ++i) {
      const std::ptrdiff_t channel = planes_ > 1 ? i / run_ : i % source.channels;
      scale_.push_back(out.scale[channel]);
      offset_.push_back(out.offset[channel]);
    }
  }

  void run() {
    const bool keeps_columns = columns_.is_copy() && (planes_ == 1 || planes_ == 3);
    for (int top = 0; top < rows_.outputs(); top += kStripRows) {
      const int count = std::min(kStripRows, rows_.outputs() - top);
      filter_rows(top, count);
      if (keeps_columns) {
        write_rows(top, count);
        continue;
      }
      filter_columns();
      for (int plane = 0; plane < planes_; ++plane) write_plane(plane, top, count);
    }
  }

 private:
  static constexpr int kStripRows = kBlockColumns;

  void filter_rows(int top, int count) {
    kernels::blend_rows({source_.data, source_.stride, front_, stride_, source_.row_bytes(), count,
                         rows_.count, &rows_.first[top], row_weights_.coarse_from(top),
                         row_weights_.fine_from(top)});
  }

  void filter_columns() {
    kernels::transpose(front_, stride_, kStripRows, source_.row_bytes(), back_, kStripRows);
    const std::ptrdiff_t column_bytes = std::ptrdiff_t{source_.channels} * kStripRows;
    kernels::blend_rows({back_, column_bytes, front_, column_bytes, column_bytes,
                         columns_.outputs(), columns_.count, columns_.first.data(),
                         column_weights_.coarse_from(0), column_weights_.fine_from(0)});
  }

  void write_plane(std::ptrdiff_t plane, int top, int count) {
    const std::ptrdiff_t stride = whole_blocks(run_);
    kernels::transpose(front_ + (plane * kStripRows), planes_ * kStripRows, run_, kStripRows, back_,
                       stride);
    for (int y = 0; y < count; ++y) write_run(back_ + (y * stride), plane, top + y);
  }

  void write_rows(int top, int count) {
    for (int y = 0; y < count; ++y) {
      const std::uint8_t* row = front_ + (y * stride_);
      if (planes_ == 3) kernels::split_channels(row, run_, back_);
      for (int plane = 0; plane < planes_; ++plane)
        write_run(planes_ == 3 ? back_ + (plane * run_) : row, plane, top + y);
    }
  }

  void write_run(const std::uint8_t* levels, std::ptrdiff_t plane, int y) {
    std::byte* out =
        out_.data + (((plane * out_.plane_stride) + (y * run_)) * item_size(out_.dtype));
    if (scale_.empty()) {
      std::copy_n(levels, run_, reinterpret_cast<std::uint8_t*>(out));
    } else {
      kernels::scale_levels(levels, &scale_[plane * run_], &offset_[plane * run_], run_, out_.dtype,
                            out);
    }
  }

  const Pixels& source_;
  const Taps& rows_;
  const Taps& columns_;
  const Destination& out_;
  FixedWeights row_weights_;
  FixedWeights column_weights_;
  std::ptrdiff_t planes_;
  std::ptrdiff_t run_;  // The elements in a row of one plane.
  std::ptrdiff_t stride_;
  std::shared_ptr<void> scratch_;
  std::uint8_t* front_;
  std::uint8_t* back_;
  std::vector<float> scale_;
  std::vector<float> offset_;
};

void resample_bytes(const Pixels& source, const Taps& rows, const Taps& columns,
                    const Destination& out) {
  if (!filters_columns_first(rows, columns))
    return StripResampler(source, rows, columns, out).run();
  const auto unchanged = [](int length) { return resize_taps(Axis::whole(length), {}); };
  const Tensor between =
      Tensor::empty(DType::uint8, {source.height, columns.outputs(), source.channels});
  StripResampler(source, unchanged(source.height), columns, {between.data(), DType::uint8}).run();
  StripResampler(Pixels::of(between), rows, unchanged(columns.outputs()), out).run();
}

/// Moves whole pixels, which is exact for every type.
void pick_pixels(const Pixels& source, const Taps& rows, const Taps& columns,
                 std::byte* destination) {
  const std::ptrdiff_t pixel_bytes = source.pixel_bytes();
  const bool whole_rows = columns.is_copy();
  auto* out = reinterpret_cast<std::uint8_t*>(destination);
  for (const int y : rows.first) {
    if (whole_rows) {
      out = std::copy_n(source.row(y), source.row_bytes(), out);
      continue;
    }
    for (const int x : columns.first)
      out = std::copy_n(source.row(y) + (x * pixel_bytes), pixel_bytes, out);
  }
}

template <class T>
T from_float(float value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    return static_cast<T>(
        std::clamp<std::int64_t>(std::llround(value), Limits::min(), Limits::max()));
  } else {
    return T(value);
  }
}

/// Filters in floats, for pixels wider than a byte.
template <class From, class To>
void resample_wide(const Pixels& source, const Taps& rows, const Taps& columns,
                   const Destination& out) {
  const std::ptrdiff_t channels = source.channels;
  std::vector<float> blended(source.width * channels);
  for (std::ptrdiff_t y = 0; y < rows.outputs(); ++y) {
    std::ranges::fill(blended, 0.0F);
    for (int tap = 0; tap < rows.count; ++tap) {
      const auto* from = reinterpret_cast<const From*>(source.row(rows.first[y] + tap));
      const float weight = rows.weights[(y * rows.count) + tap];
      for (std::size_t i = 0; i < blended.size(); ++i)
        blended[i] += weight * static_cast<float>(from[i]);
    }
    for (std::ptrdiff_t x = 0; x < columns.outputs(); ++x) {
      for (std::ptrdiff_t channel = 0; channel < channels; ++channel) {
        float sum = 0;
        for (int tap = 0; tap < columns.count; ++tap) {
          sum += columns.weights[(x * columns.count) + tap] *
                 blended[((columns.first[x] + tap) * channels) + channel];
        }
        if (!out.scale.empty()) {
          sum = (static_cast<float>(from_float<From>(sum)) * out.scale[channel]) +
                out.offset[channel];
        }
        const std::ptrdiff_t pixel = (y * columns.outputs()) + x;
        const std::ptrdiff_t at = out.plane_stride != 0 ? (channel * out.plane_stride) + pixel
                                                        : (pixel * channels) + channel;
        reinterpret_cast<To*>(out.data)[at] = from_float<To>(sum);
      }
    }
  }
}

template <class From>
void resample_from(const Pixels& source, const Taps& rows, const Taps& columns,
                   const Destination& out) {
  switch (out.dtype) {
    case DType::float32: return resample_wide<From, float>(source, rows, columns, out);
    case DType::float16: return resample_wide<From, Float16>(source, rows, columns, out);
    case DType::bfloat16: return resample_wide<From, BFloat16>(source, rows, columns, out);
    default: return resample_wide<From, From>(source, rows, columns, out);
  }
}

}  // namespace

void resample(const Pixels& source, const Taps& rows, const Taps& columns, const Destination& out) {
  const bool only_moves = rows.count == 1 && columns.count == 1 && out.scale.empty();
  if (only_moves && (source.dtype != DType::uint8 || columns.is_copy())) {
    return pick_pixels(source, rows, columns, out.data);
  }
  switch (source.dtype) {
    case DType::uint8: return resample_bytes(source, rows, columns, out);
    case DType::uint16: return resample_from<std::uint16_t>(source, rows, columns, out);
    case DType::int16: return resample_from<std::int16_t>(source, rows, columns, out);
    case DType::int32: return resample_from<std::int32_t>(source, rows, columns, out);
    case DType::float32: return resample_from<float>(source, rows, columns, out);
    case DType::float64: return resample_from<double>(source, rows, columns, out);
    default:
      fail<OptionError>(
          "{} pixels can be cropped, flipped and resized by nearest, but not filtered "
          "or normalised",
          to_string(source.dtype));
  }
}

}  // namespace feedline::media

#include "media/array/filter.h"

#include <algorithm>

#include "core/strided.h"
#include "media/array/convert.h"
#include "media/array/kernels.h"

namespace feedline::media {
namespace {

/// Shorter rows do not fill the vectors.
constexpr std::int64_t kShortestRow = 32;

/// `in` and `out` are matrices with rows of `width`.
void filter_rows(const float* in, std::int64_t width, const Taps& taps, float* out) {
  const float* weight = taps.weights.data();
  for (const int first : taps.first) {
    std::fill_n(out, width, 0.0F);
    for (int tap = 0; tap < taps.count; ++tap, ++weight) {
      const float* row = in + ((std::int64_t{taps.source_begin} + first + tap) * width);
      if (*weight != 0) kernels::add_weighted({row, row + width}, *weight, out);
    }
    out += width;
  }
}

/// For (outer, length, inner) with short rows: several matrices are laid side by side first.
void filter_side_by_side(const float* in, const Shape& shape, const Taps& taps, float* out) {
  constexpr std::int64_t kTogether = 128;
  constexpr std::int64_t kItem = sizeof(float);
  const std::int64_t length = shape[1];
  const std::int64_t inner = shape[2];
  const std::int64_t row = inner * kItem;
  const std::int64_t together = std::min(kTogether, shape[0]);
  std::vector<float> before(length * together * inner);
  std::vector<float> after(taps.outputs() * together * inner);
  for (std::int64_t done = 0; done < shape[0]; done += together) {
    const std::int64_t count = std::min(together, shape[0] - done);
    copy_strided(
        {length, count}, row, reinterpret_cast<const std::byte*>(in + (done * length * inner)),
        {row, length * row}, reinterpret_cast<std::byte*>(before.data()), {count * row, row});
    filter_rows(before.data(), count * inner, taps, after.data());
    copy_strided({count, taps.outputs()}, row, reinterpret_cast<const std::byte*>(after.data()),
                 {row, count * row},
                 reinterpret_cast<std::byte*>(out + (done * taps.outputs() * inner)),
                 {taps.outputs() * row, row});
  }
}

void pick_rows(const Tensor& array, const Shape& shape, const Taps& taps, std::byte* out) {
  const auto row = static_cast<std::int64_t>(shape[2] * item_size(array.dtype()));
  for (std::int64_t outer = 0; outer < shape[0]; ++outer) {
    const std::byte* rows = array.data() + (((outer * shape[1]) + taps.source_begin) * row);
    for (const int first : taps.first) out = std::copy_n(rows + (first * row), row, out);
  }
}

}  // namespace

Tensor filter_axis(const Tensor& array, std::size_t axis, const Taps& taps) {
  Shape shape = array.shape();
  const Shape matrices = {Shape(std::span(shape.begin(), axis)).elements(), shape[axis],
                          Shape(std::span(shape.begin() + axis + 1, shape.end())).elements()};
  shape[axis] = taps.outputs();
  const bool picks =
      taps.count == 1 && std::ranges::all_of(taps.weights, [](float x) { return x == 1; });
  Tensor result = Tensor::empty(picks ? array.dtype() : DType::float32, shape);
  if (shape.elements() == 0) return result;
  if (picks) {
    pick_rows(array, matrices, taps, result.data());
    return result;
  }
  const Tensor floats = converted(array, DType::float32);
  const float* in = floats.span<float>().data();
  float* out = result.span<float>().data();
  const std::int64_t inner = matrices[2];
  if (inner < kShortestRow) {
    filter_side_by_side(in, matrices, taps, out);
    return result;
  }
  for (std::int64_t outer = 0; outer < matrices[0]; ++outer)
    filter_rows(in + (outer * matrices[1] * inner), inner, taps,
                out + (outer * taps.outputs() * inner));
  return result;
}

}  // namespace feedline::media

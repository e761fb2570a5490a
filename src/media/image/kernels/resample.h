#pragma once

#include <feedline/dtype.h>

#include <cstddef>
#include <cstdint>

// The SIMD kernels behind `resample`. Each picks the best instruction set at run time, and gives
// the same bytes on all of them.

namespace feedline::media::kernels {

/// Weights are fixed-point numbers, and those of one output sum to 1 << kWeightBits.
inline constexpr int kWeightBits = 14;
/// Pillow's weights have this many bits more.
inline constexpr int kFineBits = 8;

struct RowBlend {
  const std::uint8_t* source;
  std::ptrdiff_t source_stride;
  std::uint8_t* out;
  std::ptrdiff_t out_stride;
  std::ptrdiff_t row_bytes;
  int outputs;
  /// Output i sums `taps` source rows from first[i] on.
  int taps;
  const int* first;
  /// For each output, `taps` of them, rounded up to an even number with a zero.
  const std::int16_t* weights;
  /// What each weight lacks, in units that are kFineBits smaller. May be null.
  const std::int16_t* fine_weights = nullptr;
};

/// Each output row is a weighted sum of source rows, rounded and clamped.
void blend_rows(const RowBlend& job);

/// Sides of the blocks that `transpose` moves.
inline constexpr int kBlockRows = 16;
inline constexpr int kBlockColumns = 32;

/// out[x][y] = source[y][x]. Moves whole blocks: both sides need room for them.
void transpose(const std::uint8_t* source, std::ptrdiff_t source_stride, std::ptrdiff_t rows,
               std::ptrdiff_t columns, std::uint8_t* out, std::ptrdiff_t out_stride);

/// Turns `count` pixels of three channels into three runs of `count` levels.
void split_channels(const std::uint8_t* pixels, std::ptrdiff_t count, std::uint8_t* planes);

/// out[i] = levels[i] * scale[i] + offset[i], as float32, float16 or bfloat16.
void scale_levels(const std::uint8_t* levels, const float* scale, const float* offset,
                  std::ptrdiff_t count, DType dtype, void* out);

}  // namespace feedline::media::kernels

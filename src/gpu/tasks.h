#pragma once

#include <feedline/dtype.h>
#include <feedline/shape.h>

#include <array>
#include <cstddef>
#include <cstdint>

// What kernels are given. One launch runs many tasks, and all their pointers are the GPU's.

namespace feedline::gpu {

struct CopyTask {
  const std::byte* from;
  std::byte* to;
  std::int64_t bytes;
};

/// Writes a dense array from a box of another, which may have any strides and byte order.
struct ArrangeTask {
  struct Axis {
    std::int64_t length;
    /// Where the box starts in the source, whose `extent` it may reach outside.
    std::int64_t start;
    std::int64_t extent;
    std::int64_t stride;
  };

  const std::byte* from;
  std::byte* to;
  std::array<Axis, Shape::kMaxRank> axes;
  int rank;
  int item_bytes;
  /// Each run of this many bytes is reversed.
  int swapped_bytes = 1;
  /// Every byte but 0 becomes 1.
  bool is_boolean = false;
  /// One element, for what lies outside.
  std::array<std::byte, 16> fill{};
};

/// Crops, resizes, mirrors, mixes colours, normalises and lays out one image of bytes.
struct RenderTask {
  static constexpr int kMostChannels = 4;
  static constexpr int kWeightBits = 14;
  static constexpr int kFineBits = 8;
  static constexpr int kMixBits = 13;

  /// Output i sums `count` sources from first[i] on. Its weights are padded to an even number.
  struct Taps {
    const int* first;
    const std::int16_t* weights;
    int count;
    /// What each weight lacks, in units that are kFineBits smaller. May be null.
    const std::int16_t* fine_weights = nullptr;
  };

  struct Channel {
    const std::uint8_t* levels;
    std::int64_t row_stride;
    std::int64_t column_stride;
    Taps rows;
    Taps columns;
    /// With `mixes`, the result is (mix . levels + constant) >> kMixBits.
    std::array<std::int16_t, 3> mix;
    std::int32_t constant;
    /// For a float type, it is then result * scale + offset.
    float scale;
    float offset;
  };

  std::array<Channel, kMostChannels> sources;
  int channels;
  int height;
  int width;
  bool mixes;

  std::byte* out;
  DType dtype;
  /// In elements.
  std::int64_t row_step;
  std::int64_t column_step;
  std::int64_t channel_step;
  /// Whether it filters along the rows before it filters down them.
  bool columns_first = false;
};

}  // namespace feedline::gpu

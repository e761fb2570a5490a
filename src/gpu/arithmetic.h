#pragma once

#include <algorithm>

#include "gpu/tasks.h"

// Every kernel's arithmetic, for the GPU and for the tests on the host. A task is `steps(task)`
// calls of `run`, in any order.

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define FEEDLINE_KERNEL __device__ inline
#else
#include "core/half.h"
#define FEEDLINE_KERNEL inline
#endif

namespace feedline::gpu {

#ifdef __CUDACC__
using Float16 = __half;
using BFloat16 = __nv_bfloat16;
#endif

/// The most that one instruction moves.
struct alignas(16) Quad {
  std::array<std::uint32_t, 4> words;
};
inline constexpr std::int64_t kQuadBytes = sizeof(Quad);

constexpr std::int64_t steps(const CopyTask& task) {
  return (task.bytes + kQuadBytes - 1) / kQuadBytes;
}

constexpr std::int64_t steps(const ArrangeTask& task) {
  std::int64_t elements = 1;
  for (int axis = 0; axis < task.rank; ++axis) elements *= task.axes[axis].length;
  return elements;
}

constexpr std::int64_t steps(const RenderTask& task) {
  return std::int64_t{task.height} * task.width;
}

FEEDLINE_KERNEL void run(const CopyTask& task, std::int64_t step) {
  const std::byte* from = task.from + (step * kQuadBytes);
  std::byte* to = task.to + (step * kQuadBytes);
  const std::int64_t left = task.bytes - (step * kQuadBytes);
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to);
  if (left >= kQuadBytes && addresses % kQuadBytes == 0) {
    *reinterpret_cast<Quad*>(to) = *reinterpret_cast<const Quad*>(from);
    return;
  }
  for (std::int64_t i = 0; i < left && i < kQuadBytes; ++i) to[i] = from[i];
}

FEEDLINE_KERNEL void run(const ArrangeTask& task, std::int64_t step) {
  std::byte* to = task.to + (step * task.item_bytes);
  std::int64_t offset = 0;
  bool is_inside = true;
  for (int number = task.rank - 1; number >= 0; --number) {
    const ArrangeTask::Axis& axis = task.axes[number];
    const std::int64_t position = axis.start + (step % axis.length);
    step /= axis.length;
    is_inside = is_inside && position >= 0 && position < axis.extent;
    if (is_inside) offset += position * axis.stride;
  }
  for (int i = 0; i < task.item_bytes; ++i) {
    // The width is a power of two.
    const std::byte value =
        is_inside ? task.from[offset + (i ^ (task.swapped_bytes - 1))] : task.fill[i];
    to[i] = task.is_boolean && value != std::byte{0} ? std::byte{1} : value;
  }
}

FEEDLINE_KERNEL int to_level(int fixed, int bits) {
  const int level = fixed >> bits;
  return std::clamp(level, 0, 255);
}

/// Output `i` of a filter over the levels that `level_at` gives, rounded as on the CPU.
template <class LevelAt>
FEEDLINE_KERNEL int blended(const RenderTask::Taps& taps, std::int64_t i, const LevelAt& level_at) {
  const std::int64_t first_weight = i * ((taps.count + 1) & ~1);
  int sum = 1 << (RenderTask::kWeightBits - 1);
  int fine = 0;
  for (int tap = 0; tap < taps.count; ++tap) {
    const int level = level_at(taps.first[i] + tap);
    sum += taps.weights[first_weight + tap] * level;
    if (taps.fine_weights != nullptr) fine += taps.fine_weights[first_weight + tap] * level;
  }
  return to_level(sum + (fine >> RenderTask::kFineBits), RenderTask::kWeightBits);
}

/// Two passes, in the CPU's order and with rounding after each, to give its very bytes.
FEEDLINE_KERNEL int filtered(const RenderTask::Channel& source, bool columns_first, std::int64_t y,
                             std::int64_t x) {
  const auto at = [&](int row, int column) {
    return source.levels[(row * source.row_stride) + (column * source.column_stride)];
  };
  if (columns_first) {
    return blended(source.rows, y, [&](int row) {
      return blended(source.columns, x, [&](int column) { return at(row, column); });
    });
  }
  return blended(source.columns, x, [&](int column) {
    return blended(source.rows, y, [&](int row) { return at(row, column); });
  });
}

FEEDLINE_KERNEL void store(const RenderTask& task, const RenderTask::Channel& source, int level,
                           std::int64_t at) {
  const float scaled = (static_cast<float>(level) * source.scale) + source.offset;
  switch (task.dtype) {
    case DType::float32: reinterpret_cast<float*>(task.out)[at] = scaled; break;
    case DType::float16: reinterpret_cast<Float16*>(task.out)[at] = Float16(scaled); break;
    case DType::bfloat16: reinterpret_cast<BFloat16*>(task.out)[at] = BFloat16(scaled); break;
    default: task.out[at] = static_cast<std::byte>(level);
  }
}

FEEDLINE_KERNEL void run(const RenderTask& task, std::int64_t step) {
  const std::int64_t y = step / task.width;
  const std::int64_t x = step % task.width;
  std::array<int, RenderTask::kMostChannels> levels{};
  for (int channel = 0; channel < task.channels; ++channel)
    levels[channel] = filtered(task.sources[channel], task.columns_first, y, x);
  for (int channel = 0; channel < task.channels; ++channel) {
    const RenderTask::Channel& source = task.sources[channel];
    const int mixed =
        (source.mix[0] * levels[0]) + (source.mix[1] * levels[1]) + (source.mix[2] * levels[2]);
    store(task, source,
          task.mixes ? to_level(mixed + source.constant, RenderTask::kMixBits) : levels[channel],
          (y * task.row_step) + (x * task.column_step) + (channel * task.channel_step));
  }
}

}  // namespace feedline::gpu

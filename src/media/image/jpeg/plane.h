#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "media/image/jpeg/frame.h"
#include "media/image/jpeg/mcu_source.h"
#include "media/image/kernels/idct.h"

namespace feedline::media::jpeg {

/// One component of the MCUs being decoded. It holds the levels of two rows of MCUs, since doubling
/// chroma looks across their border.
class Plane {
 public:
  /// A row has `mcus`, and each block gives `side` by `side` levels.
  Plane(const Frame& image, int component, int side, int mcus, McuSource& source);

  /// Turns the `count` MCUs that the source has just read into levels, from MCU `left` of a row on.
  void reconstruct(int mcu_row, int left, int count);

  /// It has kRowSlack at both ends.
  std::int16_t* row(int y) const {
    return levels_ + ((y & ((2 * side_ * blocks_.height) - 1)) * stride_);
  }

 private:
  std::ptrdiff_t groups(int mcus) const;

  Size blocks_;
  int side_;
  std::ptrdiff_t block_row_size_;
  std::ptrdiff_t stride_;
  alignas(64) std::array<std::int16_t, kernels::kStackSize> steps_{};
  std::shared_ptr<void> memory_;
  std::int16_t* coefficients_;
  std::int16_t* levels_;
};

}  // namespace feedline::media::jpeg

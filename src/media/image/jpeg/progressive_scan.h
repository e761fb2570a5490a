#pragma once

#include <feedline/tensor.h>

#include <array>
#include <cstdint>
#include <vector>

#include "media/image/jpeg/huffman.h"
#include "media/image/jpeg/scan.h"

namespace feedline::media::jpeg {

/// Each scan passes over the whole image, and real files have about ten.
inline constexpr int kMostScans = 500;

/// What the scans so far have told of one component. To get past a block, it is enough to know
/// which of its coefficients are not zero, so only a window's blocks have values.
class BlockStore {
 public:
  BlockStore() = default;
  /// Both count blocks. Rows below the window do not exist.
  BlockStore(const Rect& window, int width);

  /// A block's 64 values in rows. Null outside the window.
  std::int16_t* block(int y, int x) const {
    const auto row = static_cast<unsigned>(y - window_.top);
    const auto column = static_cast<unsigned>(x - window_.left);
    const auto width = static_cast<unsigned>(window_.width);
    if (row >= static_cast<unsigned>(window_.height) || column >= width) return nullptr;
    return reinterpret_cast<std::int16_t*>(values_.data()) +
           (64 * ((std::size_t{row} * width) + column));
  }
  /// For each block of a row, a bit for each zigzag position that is not zero.
  std::uint64_t* nonzeros(int y) { return &nonzeros_[y * width_]; }

 private:
  Rect window_;
  std::size_t width_ = 0;
  Tensor values_;
  std::vector<std::uint64_t> nonzeros_;
};

/// What a scan sends of each block.
struct Band {
  /// Zigzag positions.
  int first;
  int last;
  /// It sends this bit alone if it `refines`, and otherwise all higher ones too.
  int bit;
  bool refines;
};

struct ProgressiveScan {
  struct Part {
    BlockStore* store;
    /// In an MCU.
    Size blocks;
    /// Null where the scan needs none.
    const CanonicalCode* code;
  };

  const ScanData& data;
  Band band;
  /// In MCUs; 0 for none.
  int restart_interval;
  Size mcus{};
  int wanted_rows = 0;
  std::vector<Part> parts{};
};

/// Adds the scan's wanted rows to its stores. False if its data is damaged.
bool decode_scan(const ProgressiveScan& scan);

}  // namespace feedline::media::jpeg

#include "media/image/jpeg/baseline.h"

#include <algorithm>

#include "media/image/jpeg/mcu_reader.h"
#include "media/image/kernels/idct.h"
#include "media/image/kernels/ycc.h"

namespace feedline::media::jpeg {
namespace {

using kernels::kRowSlack;

int divide_up(int count, int divisor) { return (count + divisor - 1) / divisor; }

/// One component of the MCUs being decoded. It holds the levels of two rows of MCUs, since doubling
/// chroma looks across their border.
class Plane {
 public:
  Plane(const Baseline::Component& component, Size blocks, int mcus)
      : block_rows_(blocks.height),
        pairs_(divide_up(mcus * blocks.width, 2)),
        stride_((pairs_ * kPairRow) + kRowSlack),
        coefficients_(block_rows_ * pairs_ * kPairSize),
        levels_(kRowSlack + (stride_ * 16 * block_rows_)) {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      steps_[i] = static_cast<std::int16_t>(component.steps[(i / kPairRow * 8) + (i % 8)]);
    }
  }

  void attach(McuReader& reader, int component) {
    reader.keep(component, coefficients_.data(), pairs_ * kPairSize);
  }

  void reconstruct(int mcu_row) {
    for (int i = 0; i < block_rows_; ++i) {
      kernels::inverse_dct(&coefficients_[i * pairs_ * kPairSize], steps_.data(), pairs_,
                           row(((mcu_row * block_rows_) + i) * 8), stride_);
    }
  }

  std::int16_t* row(int y) {
    return &levels_[kRowSlack + ((y & ((16 * block_rows_) - 1)) * stride_)];
  }

 private:
  int block_rows_;
  std::ptrdiff_t pairs_;
  std::ptrdiff_t stride_;
  std::array<std::int16_t, kPairSize> steps_{};
  std::vector<std::int16_t> coefficients_;
  std::vector<std::int16_t> levels_;
};

/// Decodes the MCUs under a rectangle, a row of them at a time, so that all stays in the cache.
class RegionDecoder {
 public:
  RegionDecoder(const Baseline& picture, const Rect& rect, const Pixels& out)
      : picture_(picture),
        rect_(rect),
        out_(out),
        mcu_(8 * picture.luma_blocks.height, 8 * picture.luma_blocks.width),
        mcus_per_row_(divide_up(picture.size.width, mcu_.width)),
        window_(window()),
        reader_(picture,
                std::int64_t{mcus_per_row_} * divide_up(picture.size.height, mcu_.height)) {
    const int wanted = out.channels == 1 ? 1 : static_cast<int>(picture.components.size());
    planes_.reserve(wanted);
    for (int i = 0; i < wanted; ++i) {
      planes_
          .emplace_back(picture.components[i], i == 0 ? picture.luma_blocks : Size(1),
                        window_.width)
          .attach(reader_, i);
    }
    for (auto& row : full_chroma_)
      row.resize((std::ptrdiff_t{window_.width} * mcu_.width) + kRowSlack);
  }

  bool run() {
    if (!reader_.is_regular()) return false;
    int y = rect_.top;
    for (int row = window_.top; row < window_.top + window_.height; ++row) {
      reader_.read((std::int64_t{row} * mcus_per_row_) + window_.left, window_.width);
      for (Plane& plane : planes_) plane.reconstruct(row);
      // The last line of an MCU may need the chroma of the next.
      const bool is_last = row + 1 == window_.top + window_.height;
      const int ready = ((row + 1) * mcu_.height) - (is_last ? 0 : 1);
      for (; y < std::min(ready, rect_.top + rect_.height); ++y) write_line(y);
    }
    return true;
  }

 private:
  /// In MCUs. Along an axis on which chroma is doubled, it takes in the neighbouring pixels.
  Rect window() const {
    const auto cover = [](int begin, int count, int length, int mcu) {
      const int margin = mcu > 8 ? 1 : 0;
      const int first = std::max(0, begin - margin) / mcu;
      return std::pair(first, divide_up(std::min(length, begin + count + margin), mcu) - first);
    };
    const auto [top, height] = cover(rect_.top, rect_.height, picture_.size.height, mcu_.height);
    const auto [left, width] = cover(rect_.left, rect_.width, picture_.size.width, mcu_.width);
    return {top, left, height, width};
  }

  void write_line(int y) {
    const int skipped = rect_.left - (window_.left * mcu_.width);
    const std::int16_t* luma = planes_[0].row(y) + skipped;
    std::uint8_t* out = out_.row(y - rect_.top);
    if (out_.channels == 1) {
      std::transform(luma, luma + rect_.width, out, [](std::int16_t level) { return level + 128; });
    } else {
      kernels::ycc_to_rgb(luma, chroma(0, y) + skipped, chroma(1, y) + skipped, rect_.width, out);
    }
  }

  /// A line of blue (0) or red (1) chroma, at full size.
  const std::int16_t* chroma(int which, int y) {
    std::int16_t* full = full_chroma_[which].data();
    if (planes_.size() == 1) return full;  // It is all zeros, as grey's chroma is.
    Plane& plane = planes_[1 + which];
    if (mcu_.width == 8) return plane.row(y);

    const int count =
        std::min(8 * window_.width, divide_up(picture_.size.width, 2) - (8 * window_.left));
    const auto with_edges = [&](int line) {
      std::int16_t* levels =
          plane.row(std::clamp(line, 0, divide_up(picture_.size.height, mcu_.height / 8) - 1));
      levels[-1] = levels[0];
      levels[count] = levels[count - 1];
      return levels;
    };
    if (mcu_.height == 8) {
      kernels::upsample_chroma(with_edges(y), nullptr, count, full);
    } else {
      kernels::upsample_chroma(with_edges(y / 2), with_edges((y / 2) + (y % 2 == 0 ? -1 : 1)),
                               count, full);
    }
    return full;
  }

  const Baseline& picture_;
  Rect rect_;
  Pixels out_;
  Size mcu_;
  int mcus_per_row_;
  Rect window_;
  McuReader reader_;
  std::vector<Plane> planes_;
  std::array<std::vector<std::int16_t>, 2> full_chroma_;
};

}  // namespace

bool decode_baseline(const Baseline& picture, const Rect& rect, const Pixels& out) {
  return RegionDecoder(picture, rect, out).run();
}

}  // namespace feedline::media::jpeg

#include "media/image/jpeg/region.h"

#include <algorithm>
#include <array>

#include "media/image/jpeg/plane.h"
#include "media/image/kernels/ycc.h"

namespace feedline::media::jpeg {
namespace {

/// Decodes the MCUs under a rectangle, a row of them at a time, so that all stays in the cache.
/// Its sizes are in the reduced image's pixels.
class RegionDecoder {
 public:
  RegionDecoder(const Frame& image, McuSource& source, const Rect& rect, int reduction,
                const Pixels& out)
      : source_(source),
        rect_(rect),
        out_(out),
        size_(divide_up(image.size.height, reduction), divide_up(image.size.width, reduction)),
        mcu_(8 / reduction * image.luma_blocks.height, 8 / reduction * image.luma_blocks.width),
        chroma_side_(std::min(8, mcu_.height)),
        window_(window()) {
    const int wanted = out.channels == 1 ? 1 : static_cast<int>(image.components.size());
    planes_.reserve(wanted);
    for (int i = 0; i < wanted; ++i)
      planes_.emplace_back(image, i, i == 0 ? 8 / reduction : chroma_side_, window_.width, source);
    for (auto& row : full_chroma_)
      row.resize((std::ptrdiff_t{window_.width} * mcu_.width) + kernels::kRowSlack);
  }

  bool run() {
    if (!source_.start(window_)) return false;
    int y = rect_.top;
    for (int row = window_.top; row < window_.top + window_.height; ++row) {
      decode_row(row);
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
    const auto cover = [&](int begin, int count, int length, int mcu) {
      const int margin = mcu > chroma_side_ ? 1 : 0;
      const int first = std::max(0, begin - margin) / mcu;
      return std::pair(first, divide_up(std::min(length, begin + count + margin), mcu) - first);
    };
    const auto [top, height] = cover(rect_.top, rect_.height, size_.height, mcu_.height);
    const auto [left, width] = cover(rect_.left, rect_.width, size_.width, mcu_.width);
    return {top, left, height, width};
  }

  void decode_row(int row) {
    for (int left = 0; left < window_.width; left += McuSource::kMostMcus) {
      const int count = std::min(McuSource::kMostMcus, window_.width - left);
      source_.read(row, window_.left + left, count);
      for (Plane& plane : planes_) plane.reconstruct(row, left, count);
    }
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

  /// A line of blue (0) or red (1) chroma, at luma's size.
  const std::int16_t* chroma(int which, int y) {
    std::int16_t* full = full_chroma_[which].data();
    if (planes_.size() == 1) return full;  // It is all zeros, as grey's chroma is.
    const Plane& plane = planes_[1 + which];
    if (mcu_.width == chroma_side_) return plane.row(y);

    const int count = std::min(chroma_side_ * window_.width,
                               divide_up(size_.width, 2) - (chroma_side_ * window_.left));
    const auto with_edges = [&](int line) {
      std::int16_t* levels = plane.row(line);
      levels[-1] = levels[0];
      levels[count] = levels[count - 1];
      return levels;
    };
    if (mcu_.height > chroma_side_) {
      const int far = std::clamp((y / 2) + (y % 2 == 0 ? -1 : 1), 0, (size_.height - 1) / 2);
      kernels::upsample_chroma(with_edges(y / 2), with_edges(far), count, full);
    } else if (chroma_side_ > 1 && size_.width > kWidestUnfiltered) {
      kernels::upsample_chroma(with_edges(y), nullptr, count, full);
    } else {
      const std::int16_t* levels = plane.row(y);
      for (int x = 0; x < 2 * count; ++x) full[x] = levels[x / 2];
    }
    return full;
  }

  McuSource& source_;
  Rect rect_;
  Pixels out_;
  Size size_;
  Size mcu_;
  int chroma_side_;  // Reducing 4:2:0 chroma by less than luma spares doubling it.
  Rect window_;
  std::vector<Plane> planes_;
  std::array<std::vector<std::int16_t>, 2> full_chroma_;
};

}  // namespace

bool decode_region(const Frame& image, McuSource& source, const Rect& rect, int reduction,
                   const Pixels& out) {
  return RegionDecoder(image, source, rect, reduction, out).run();
}

}  // namespace feedline::media::jpeg

#include <algorithm>
#include <optional>

#include "media/image/codecs/codecs.h"
#include "media/image/png/rows.h"

namespace feedline::media {
namespace {

bool states_range(const png::Chunks& file) {
  return file.bits == 16 && file.significant_bits > 0 && file.significant_bits < 16;
}

/// The standard has a writer stretch its significant bits to all 16, which many do not.
int stated_white(int bits, const Raster& raster) {
  const int white = (1 << bits) - 1;
  if (raster.highest_value() > white) return UINT16_MAX;
  // In a dark image that was stretched, the low bits are zeros or repeat the high ones.
  const auto is_stretched = [&](std::uint16_t value) {
    const int level = value >> (16 - bits);
    return value == level << (16 - bits) || std::abs(value - (level * UINT16_MAX / white)) <= 1;
  };
  return std::ranges::all_of(raster.pixels.span<const std::uint16_t>(), is_stretched) ? UINT16_MAX
                                                                                      : white;
}

class PngFile final : public RasterFile {
 public:
  PngFile(Bytes encoded, bool allow_truncated)
      : file_(encoded), allow_truncated_(allow_truncated) {}

  Image::Header header() const override {
    return {file_.size, file_.channels, file_.bits == 16 ? DType::uint16 : DType::uint8,
            file_.orientation};
  }

  /// Only all of the pixels tell their range, and whether a cut has taken any.
  Rect covering(const Rect& rect) const override {
    return states_range(file_) || file_.is_cut ? Rect::of(file_.size) : rect;
  }

  Raster read(const Rect& rect) override {
    Raster raster = png::read_rect(file_, rect, allow_truncated_);
    if (states_range(file_))
      raster.white = stated_white(file_.significant_bits.value_or(0), raster);
    return raster;
  }

 private:
  png::Chunks file_;
  bool allow_truncated_;
};

}  // namespace

std::unique_ptr<RasterFile> open_png(Bytes encoded, bool allow_truncated) {
  return std::make_unique<PngFile>(encoded, allow_truncated);
}

}  // namespace feedline::media

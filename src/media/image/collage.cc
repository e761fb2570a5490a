#include "media/image/collage.h"

#include <algorithm>

#include "core/error.h"
#include "media/image/pad.h"

namespace feedline::media {
namespace {

class Collage final : public Image {
 public:
  Collage(Size size, std::vector<Tile> tiles, image::Fill fill)
      : tiles_(std::move(tiles)),
        header_{.size = size,
                .channels = static_cast<int>(tiles_[0].image->shape()[2]),
                .dtype = tiles_[0].image->dtype(),
                .seeks = true},
        fill_(std::move(fill)) {
    for (const Tile& tile : tiles_) {
      if (tile.image->shape()[2] != header_.channels || tile.image->dtype() != header_.dtype)
        fail<DataError>("{}: its type or channels differ from {}'s", tile.source, tiles_[0].source);
    }
  }

  Header header() const override { return header_; }

  Region region(const Rect& rect, int /*reduction*/) override {
    const std::vector<Patch> patches = render_tiles(rect);
    Tensor storage = Tensor::empty(header_.dtype, {rect.height, rect.width, header_.channels});
    const Pixels pixels = Pixels::of(storage);
    const std::ptrdiff_t size = pixels.pixel_bytes();
    const std::vector<std::uint8_t> empty_row = fill_row(fill_, pixels);
    for (int y = 0; y < rect.height; ++y) {
      std::uint8_t* out = pixels.row(y);
      for (const auto& [top, left, rendered] : patches) {
        const Pixels& from = rendered.pixels;
        if (y < top || y >= top + from.height) continue;
        out = std::copy_n(empty_row.data(), pixels.row(y) + (left * size) - out, out);
        out = std::copy_n(from.row(y - top), from.row_bytes(), out);
      }
      std::copy_n(empty_row.data(), pixels.row(y) + pixels.row_bytes() - out, out);
    }
    return {pixels, std::move(storage)};
  }

 private:
  struct Patch {
    int top;
    int left;
    Region rendered;
  };

  /// What shows of each tile, from left to right, placed within `rect`.
  std::vector<Patch> render_tiles(const Rect& rect) {
    const Schema::Entry field{"tile", {header_.dtype, {kVariable, kVariable, header_.channels}}};
    std::vector<Patch> patches;
    for (const Tile& tile : tiles_) {
      const auto [top, left, height, width] = overlap(tile.place, rect);
      if (height == 0 || width == 0) continue;
      tile.image->crop({top - tile.place.top, left - tile.place.left, height, width});
      Slot slot(field);
      with_context(tile.source, [&] { tile.image->write(slot); });
      Tensor storage = slot.take();
      const Pixels pixels = Pixels::of(storage);
      patches.push_back({top - rect.top, left - rect.left, {pixels, std::move(storage)}});
    }
    std::ranges::sort(patches, {}, &Patch::left);
    return patches;
  }

  std::vector<Tile> tiles_;
  Header header_;
  image::Fill fill_;
};

}  // namespace

Rect overlap(const Rect& one, const Rect& other) {
  const int top = std::max(one.top, other.top);
  const int left = std::max(one.left, other.left);
  return {top, left, std::max(std::min(one.top + one.height, other.top + other.height) - top, 0),
          std::max(std::min(one.left + one.width, other.left + other.width) - left, 0)};
}

std::unique_ptr<Image> make_collage(Size size, std::vector<Tile> tiles, const image::Fill& fill) {
  return std::make_unique<Collage>(size, std::move(tiles), fill);
}

}  // namespace feedline::media

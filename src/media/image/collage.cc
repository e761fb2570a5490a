#include "media/image/collage.h"

#include <algorithm>

#include "core/error.h"
#include "core/strided.h"
#include "media/image/pad.h"

namespace feedline::media {
namespace {

class Collage final : public Image {
 public:
  Collage(Size size, std::vector<Tile> tiles, const image::Fill& fill)
      : tiles_(std::move(tiles)),
        header_{.size = size,
                .channels = static_cast<int>(tiles_[0].image->shape()[2]),
                .dtype = tiles_[0].image->dtype(),
                .seeks = true},
        background_(fill_pixel(fill, header_.channels, header_.dtype)) {
    for (const Tile& tile : tiles_) {
      if (tile.image->shape()[2] != header_.channels || tile.image->dtype() != header_.dtype)
        fail<DataError>("{}: its type or channels differ from {}'s", tile.source, tiles_[0].source);
    }
  }

  Header header() const override { return header_; }

  Region region(const Rect& rect, int /*reduction*/) override {
    Tensor storage = Tensor::empty(header_.dtype, {rect.height, rect.width, header_.channels});
    const Pixels pixels = Pixels::of(storage);
    fill_with(storage.bytes(), std::as_bytes(std::span(background_)));
    for (const Tile& tile : tiles_) {
      const auto [top, left, height, width] = overlap(tile.place, rect);
      if (height == 0 || width == 0) continue;
      tile.image->crop({top - tile.place.top, left - tile.place.left, height, width});
      with_context(tile.source, [&] {
        draw(*tile.image, pixels.cropped({top - rect.top, left - rect.left, height, width}));
      });
    }
    return {pixels, std::move(storage)};
  }

 private:
  static void draw(ImagePlan& image, const Pixels& out) {
    const Schema::Entry field{"tile", {out.dtype, {kVariable, kVariable, out.channels}}};
    Slot slot(field);
    image.write(slot);
    const Tensor rendered = slot.take().reshaped({out.height, out.width, out.channels});
    const Pixels from = Pixels::of(rendered);
    for (int y = 0; y < out.height; ++y) std::copy_n(from.row(y), out.row_bytes(), out.row(y));
  }

  std::vector<Tile> tiles_;
  Header header_;
  std::vector<std::uint8_t> background_;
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

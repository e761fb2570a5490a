#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "media/image/codecs/raster.h"

namespace feedline::media::png {

/// What a PNG's chunks say. It views the file. As in libpng, a fault in a chunk that the pixels do
/// not depend on is passed over, and any other is a DataError.
struct Chunks {
  explicit Chunks(Bytes file);

  /// The compressed pixels in one piece, after their checksums were verified.
  Tensor pixel_data() const;

  Size size;
  /// Of one sample.
  int bits = 0;
  int channels = 0;
  Raster::Color color = Raster::Color::gray;
  bool is_interlaced = false;
  Raster::Palette palette{};
  int orientation = 1;
  std::optional<int> significant_bits;
  /// Whether the file ends within a chunk of pixels, or right after one.
  bool is_cut = false;

 private:
  struct Chunk;

  void read_header(const Chunk& chunk);
  void read_palette(const Chunk& chunk);

  std::vector<Bytes> pixel_chunks_;
  bool has_palette_ = false;
};

}  // namespace feedline::media::png

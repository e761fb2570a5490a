#include "media/image/jpeg/image.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.h"
#include "core/settings.h"
#include "media/image/codecs/codecs.h"
#include "media/image/jpeg/decompressor.h"
#include "media/image/jpeg/progressive.h"
#include "media/image/jpeg/region.h"
#include "media/image/jpeg/seek_index.h"

namespace feedline::media {
namespace {

using image::Mode;

constexpr int kMaxReduction = 8;

/// libjpeg-turbo reads the header. The usual kinds of file are then decoded by our own decoder,
/// which is faster, and the rest by that library.
class JpegImage final : public Image {
 public:
  JpegImage(Bytes encoded, const image::DecodeOptions& options, const jpeg::SeekIndex* index)
      : encoded_(encoded),
        index_(index),
        jpeg_(options.allow_truncated),
        mode_(options.mode),
        exact_(options.exact) {
    jpeg_.call([&] {
      jpeg_mem_src(&jpeg_, encoded.data(), encoded.size());
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
      jpeg_read_header(&jpeg_, TRUE);
    });
    check_image_size(jpeg_.image_height, jpeg_.image_width);
    if (!options.allow_truncated && !has_end_marker()) fail<DataError>(jpeg::kCutShort);
    if (!is_cmyk()) jpeg_.out_color_space = channels() == 1 ? JCS_GRAYSCALE : JCS_RGB;
  }

  Header header() const override {
    return {{static_cast<int>(jpeg_.image_height), static_cast<int>(jpeg_.image_width)},
            channels(),
            DType::uint8,
            orientation(),
            exact_ ? 1 : kMaxReduction,
            jpeg_.progressive_mode == FALSE};
  }

  Region region(const Rect& rect, int reduction) override {
    return with_context("JPEG", [&] {
      if (const auto frame = jpeg_.as_frame(); frame && uses_own_jpeg_decoder()) {
        Tensor exact = Tensor::empty(DType::uint8, {rect.height, rect.width, channels()});
        const Pixels pixels = Pixels::of(exact);
        if (decode(*frame, rect, reduction, pixels)) return Region{pixels, std::move(exact)};
      }
      jpeg_.scale_num = 1;
      jpeg_.scale_denom = reduction;
      jpeg_.call([&] { jpeg_start_decompress(&jpeg_); });
      const int left = narrow_to(rect);
      Tensor rows = read_rows(rect);
      const Pixels pixels =
          Pixels::of(rows).cropped({0, rect.left - left, rect.height, rect.width});
      return Region{pixels, std::move(rows)};
    });
  }

  bool is_intact_baseline() const {
    const std::optional<jpeg::Baseline> image = jpeg_.as_baseline();
    if (!image || image->components.size() != 3) return false;
    jpeg::SeekIndex::Entry entry = index_->find(encoded_, *image);
    if (!jpeg::BaselineReader(*image, entry.points).check()) return false;
    if (entry.points.has_grown()) index_->store(entry);
    return true;
  }

 private:
  bool decode(const jpeg::Frame& frame, const Rect& rect, int reduction, const Pixels& out) const {
    if (jpeg_.progressive_mode == TRUE) {
      jpeg::ProgressiveReader reader(frame, encoded_);
      return jpeg::decode_region(frame, reader, rect, reduction, out);
    }
    const std::optional<jpeg::Baseline> image = jpeg_.as_baseline();
    if (!image) return false;
    // Rows that are wanted in full, from the top, leave nothing to jump over.
    const bool skips = rect.top > 0 || rect.width * reduction < frame.size.width;
    jpeg::SeekIndex::Entry entry;
    if (index_ != nullptr && skips) entry = index_->find(encoded_, *image);
    jpeg::BaselineReader reader(*image, entry.points);
    if (!jpeg::decode_region(frame, reader, rect, reduction, out)) return false;
    if (entry.points.has_grown()) index_->store(entry);
    return true;
  }

  bool is_cmyk() const { return jpeg_.num_components == 4; }

  int channels() const {
    return mode_ == Mode::unchanged ? jpeg_.num_components : mode_ == Mode::gray ? 1 : 3;
  }

  int orientation() const {
    for (const auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      if (marker->data_length > 4 && std::memcmp(marker->data, "Exif", 4) == 0) {
        return exif_orientation({marker->data, marker->data_length});
      }
    }
    return 1;
  }

  /// Decoding a crop stops early, and would notice a cut file only now and then. The search runs
  /// backwards, and stops at the header, since a thumbnail there has an end marker too.
  bool has_end_marker() const {
    for (Bytes scan = jpeg_.rest(); !scan.empty();) {
      const auto* last =
          static_cast<const std::uint8_t*>(memrchr(scan.data(), JPEG_EOI, scan.size()));
      if (last == nullptr) break;
      scan = {scan.data(), last};
      if (!scan.empty() && scan.back() == 0xFF) return true;
    }
    return false;
  }

  /// Limits decoding to the columns of `rect`, and returns the first that will be decoded.
  int narrow_to(const Rect& rect) {
    // Chroma upsampling treats the window's edge as the image's, and switches to a cruder method
    // in a very narrow window. A margin keeps the pixels equal to those of a full decode.
    const int margin = jpeg_.max_h_samp_factor == 1 ? 0 : rect.width < 16 ? 16 : 1;
    const auto full_width = static_cast<int>(jpeg_.output_width);
    JDIMENSION left = std::max(0, rect.left - margin);
    JDIMENSION width = std::min(full_width, rect.left + rect.width + margin) - left;
    // Smoothing a cut progressive file looks at neighbouring blocks, so it needs whole rows.
    if (jpeg_.progressive_mode == TRUE && jpeg_.ran_out()) return 0;
    jpeg_.call([&] { jpeg_crop_scanline(&jpeg_, &left, &width); });
    return static_cast<int>(left);
  }

  Tensor read_rows(const Rect& rect) {
    const Raster raster(rect.height, jpeg_.output_width, jpeg_.output_components, DType::uint8,
                        is_cmyk() ? Raster::Color::cmyk : Raster::Color::gray);
    const Pixels pixels = Pixels::of(raster.pixels);
    jpeg_.call([&] {
      jpeg_skip_scanlines(&jpeg_, rect.top);
      std::array<JSAMPROW, 16> rows{};
      for (int done = 0; done < rect.height;) {
        const int count = std::min<int>(rows.size(), rect.height - done);
        for (int i = 0; i < count; ++i) rows[i] = pixels.row(done + i);
        done += static_cast<int>(jpeg_read_scanlines(&jpeg_, rows.data(), count));
      }
    });
    if (!is_cmyk()) return raster.pixels;
    // Files store the inks inverted, as Photoshop does.
    for (std::uint8_t& ink : pixels.bytes()) ink = 255 - ink;
    return to_mode(raster, mode_);
  }

  Bytes encoded_;
  const jpeg::SeekIndex* index_;
  jpeg::Decompressor jpeg_;
  Mode mode_;
  bool exact_;
};

}  // namespace

std::unique_ptr<Image> open_jpeg(Bytes encoded, const image::DecodeOptions& options,
                                 const jpeg::SeekIndex* index) {
  return std::make_unique<JpegImage>(encoded, options, index);
}

bool is_intact_baseline_jpeg(Bytes encoded, const jpeg::SeekIndex& index) try {
  return JpegImage(encoded, {}, &index).is_intact_baseline();
} catch (const DataError&) {
  return false;
}

}  // namespace feedline::media

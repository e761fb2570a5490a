#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <optional>

#include "core/settings.h"
#include "media/image/codecs/codecs.h"
#include "media/image/codecs/cursor.h"
#include "media/image/codecs/handle.h"

namespace feedline::media {
namespace {

using Color = Raster::Color;

/// libtiff on bytes in memory, with its failures turned into exceptions.
class TiffFile {
 public:
  explicit TiffFile(Bytes encoded, int page = 0) : cursor_(encoded) {
    const auto options = own<TIFFOpenOptionsFree>(TIFFOpenOptionsAlloc());
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
    tiff_.reset(TIFFClientOpenExt(
        "image", "rm", &cursor_, read, [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; },
        seek, [](thandle_t) { return 0; }, [](thandle_t user) { return cursor_of(user).size(); },
        nullptr, nullptr, options.get()));
    for (int at = 0; tiff_ && at < page; ++at) {
      if (TIFFReadDirectory(get()) == 0)
        fail<DataError>("it has no page {}: its last is {}", page, at);
    }
    // Complaints about tags do not matter once the file is open.
    if (tiff_) error_ = {};
    check(tiff_ && !lacks_a_tag_);
    opened_ = true;
  }

  TIFF* get() const { return tiff_.get(); }

  template <class T>
  T field(std::uint32_t tag, T value = 0) const {
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  void check(bool succeeded) const {
    if (error_[0] != '\0') fail<DataError>("{}", error_.data());
    if (!succeeded) fail<DataError>("the data is damaged or cut short");
  }

 private:
  static Cursor& cursor_of(thandle_t user) { return *static_cast<Cursor*>(user); }

  static tmsize_t read(thandle_t user, void* out, tmsize_t count) {
    return static_cast<tmsize_t>(cursor_of(user).copy_to(out, count));
  }

  static toff_t seek(thandle_t user, toff_t offset, int whence) {
    Cursor& cursor = cursor_of(user);
    cursor.seek(offset + (whence == SEEK_CUR   ? cursor.position()
                          : whence == SEEK_END ? cursor.size()
                                               : 0));
    return cursor.position();
  }

  static int on_error(TIFF* /*tiff*/, void* user, const char* /*module*/, const char* format,
                      va_list arguments) {
    auto& error = static_cast<TiffFile*>(user)->error_;
    if (error[0] == '\0') std::vsnprintf(error.data(), error.size(), format, arguments);
    return 1;
  }

  /// The fax and JPEG decoders only warn of damaged data, and make up pixels for it.
  static int on_warning(TIFF* tiff, void* user, const char* module, const char* format,
                        va_list arguments) {
    const std::string_view from = module != nullptr ? module : "";
    const bool is_decoder = from.starts_with("Fax") || from == "JPEGLib";
    auto& self = *static_cast<TiffFile*>(user);
    // A palette or a sample format that is left out would change the pixels.
    self.lacks_a_tag_ |= std::string_view(format).starts_with("IO error");
    return is_decoder && self.opened_ ? on_error(tiff, user, module, format, arguments) : 1;
  }

  Cursor cursor_;
  bool opened_ = false;
  bool lacks_a_tag_ = false;
  std::array<char, 256> error_{};
  Handle<TIFF, TIFFClose> tiff_;
};

/// None for the colour models that only libtiff's own conversion knows.
std::optional<Color> color_model(int photometric) {
  switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK: return Color::gray;
    case PHOTOMETRIC_RGB: return Color::rgb;
    case PHOTOMETRIC_PALETTE: return Color::palette;
    case PHOTOMETRIC_SEPARATED: return Color::cmyk;
    default: return std::nullopt;
  }
}

DType sample_type(int format, int bits) {
  if (format == SAMPLEFORMAT_IEEEFP && bits == 32) return DType::float32;
  if (format == SAMPLEFORMAT_INT && bits == 16) return DType::int16;
  if (format == SAMPLEFORMAT_INT && bits == 32) return DType::int32;
  if (format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID) {
    if (bits == 1 || bits == 2 || bits == 4 || bits == 8) return DType::uint8;
    if (bits > 8 && bits <= 16) return DType::uint16;
    if (bits == 32) return DType::uint32;
  }
  fail<DataError>("samples of format {} and {} bits are not supported", format, bits);
}

void read_palette(const TiffFile& tiff, int bits, Raster& raster) {
  std::uint16_t* red = nullptr;
  std::uint16_t* green = nullptr;
  std::uint16_t* blue = nullptr;
  if (bits > 8 || TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 0) {
    fail<DataError>("its palette is missing or has more than 256 colours");
  }
  const auto high = [](std::uint16_t level) { return static_cast<std::uint8_t>(level >> 8); };
  for (int i = 0; i < 1 << bits; ++i)
    raster.palette[i] = {high(red[i]), high(green[i]), high(blue[i])};
}

/// Gives each sample of 9 to 15 bits, first in the top bits, two bytes of `samples`.
void unpack_wide(const std::uint8_t* packed, int bits, std::span<std::uint8_t> samples) {
  std::uint32_t held = 0;
  int held_bits = 0;
  for (std::size_t at = 0; at < samples.size(); at += sizeof(std::uint16_t)) {
    for (; held_bits < bits; held_bits += 8) held = (held << 8) | *packed++;
    held_bits -= bits;
    const std::uint16_t sample = (held >> held_bits) & ((1U << bits) - 1);
    std::memcpy(&samples[at], &sample, sizeof sample);
  }
}

/// Reads strips or tiles, which hold all channels or just one.
class BlockReader {
 public:
  BlockReader(const TiffFile& tiff, int bits, const Raster& raster)
      : tiff_(tiff),
        out_(Pixels::of(raster.pixels)),
        bits_(bits),
        scale_(bits >= 8 || raster.color == Color::palette ? 1 : full_scale(bits)),
        tiled_(TIFFIsTiled(tiff.get()) != 0),
        planes_(tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE
                    ? out_.channels
                    : 1),
        height_(tiled_ ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                       : std::min<std::uint32_t>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                                 out_.height)),
        width_(tiled_ ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : out_.width) {
    with_context("a tile", [&] { check_image_size(height_, width_); });
    row_bytes_ = ((width_ * (out_.channels / planes_) * bits_) + 7) / 8;
    block_ = Tensor::empty(DType::uint8, {height_, row_bytes_});
  }

  void read_all() {
    for (int plane = 0; plane < planes_; ++plane) {
      for (std::int64_t top = 0; top < out_.height; top += height_) {
        for (std::int64_t left = 0; left < out_.width; left += width_) {
          read_block({static_cast<int>(top), static_cast<int>(left),
                      static_cast<int>(std::min(height_, out_.height - top)),
                      static_cast<int>(std::min(width_, out_.width - left))},
                     plane);
        }
      }
    }
  }

 private:
  void read_block(const Rect& rect, int plane) {
    TIFF* tiff = tiff_.get();
    std::uint8_t* stored = block_.span<std::uint8_t>().data();
    const auto room = std::ssize(block_.bytes());
    const tmsize_t count =
        tiled_ ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, rect.left, rect.top, 0, plane),
                                     stored, room)
               : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, rect.top, plane), stored, room);
    tiff_.check(count >= rect.height * row_bytes_);

    const Pixels into = out_.cropped(rect);
    const std::ptrdiff_t piece = into.pixel_bytes() / planes_;
    const bool is_packed = bits_ % 8 != 0;
    std::vector<std::uint8_t> unpacked(is_packed ? into.width * piece : 0);
    for (int y = 0; y < into.height; ++y, stored += row_bytes_) {
      if (bits_ < 8) unpack_bits(stored, bits_, scale_, unpacked);
      if (bits_ > 8) unpack_wide(stored, bits_, unpacked);
      const std::uint8_t* from = is_packed ? unpacked.data() : stored;
      if (planes_ == 1) {
        std::copy_n(from, into.row_bytes(), into.row(y));
        continue;
      }
      for (std::ptrdiff_t x = 0; x < into.width; ++x) {
        std::copy_n(from + (x * piece), piece, into.row(y) + (((x * planes_) + plane) * piece));
      }
    }
  }

  const TiffFile& tiff_;
  Pixels out_;
  int bits_;
  int scale_;
  bool tiled_;
  int planes_;
  std::int64_t height_;
  std::int64_t width_;
  std::int64_t row_bytes_ = 0;
  Tensor block_;
};

/// A maximum that the pixels exceed is a writer's mistake.
std::optional<int> stated_white(const TiffFile& tiff, int bits, const Raster& raster) {
  std::uint16_t whole = 0;
  double any = 0;
  if (TIFFGetField(tiff.get(), TIFFTAG_MAXSAMPLEVALUE, &whole) != 0) {
    any = whole;
  } else {
    TIFFGetField(tiff.get(), TIFFTAG_SMAXSAMPLEVALUE, &any);
  }
  if (any >= 1 && any < 1 << bits && raster.highest_value() <= any) return static_cast<int>(any);
  return bits < 16 ? std::optional((1 << bits) - 1) : std::nullopt;
}

Raster read_samples(const TiffFile& tiff, std::uint32_t height, std::uint32_t width,
                    int photometric, Color color) {
  const int bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  Raster raster(height, width, tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL),
                sample_type(tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT), bits), color);
  if (color == Color::palette) read_palette(tiff, bits, raster);
  BlockReader(tiff, bits, raster).read_all();
  if (raster.pixels.dtype() == DType::uint16) raster.white = stated_white(tiff, bits, raster);

  if (photometric == PHOTOMETRIC_MINISWHITE && raster.white) {
    const std::span<std::uint16_t> samples = raster.pixels.span<std::uint16_t>();
    for (std::size_t at = 0; at < samples.size(); at += raster.pixels.shape()[2])
      samples[at] = *raster.white - samples[at];
  } else if (photometric == PHOTOMETRIC_MINISWHITE && !is_float(raster.pixels.dtype())) {
    const Pixels pixels = Pixels::of(raster.pixels);
    const std::size_t gray_bytes = item_size(pixels.dtype);
    const std::size_t step = pixels.pixel_bytes();
    const std::span<std::uint8_t> bytes = pixels.bytes();
    for (std::size_t at = 0; at < bytes.size(); at += step) {
      for (std::uint8_t& byte : bytes.subspan(at, gray_bytes)) byte = ~byte;
    }
  }
  return raster;
}

Raster read_converted(const TiffFile& tiff, std::uint32_t height, std::uint32_t width,
                      int orientation) {
  const Raster rgba(height, width, 4, DType::uint8, Color::rgb);
  // Asking for the file's own orientation leaves the rows as they are stored.
  tiff.check(TIFFReadRGBAImageOriented(tiff.get(), width, height,
                                       reinterpret_cast<std::uint32_t*>(rgba.pixels.data()),
                                       orientation, 1) != 0);
  Raster rgb = rgba;
  rgb.pixels = to_mode(rgba, image::Mode::rgb);
  return rgb;
}

/// Whether another page is no thumbnail, mask or level of a pyramid.
bool has_more_full_pages(Bytes encoded) {
  constexpr int kMostPagesSeen = 32;
  const TiffFile tiff(encoded);
  const auto area = [&] {
    return std::uint64_t{tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)} *
           tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  };
  const std::uint64_t first = area();
  for (int page = 1; page < kMostPagesSeen && TIFFReadDirectory(tiff.get()) != 0; ++page) {
    const bool is_extra = (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
                           (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
    if (!is_extra && area() > first / 2) return true;
  }
  return false;
}

}  // namespace

Raster decode_tiff(Bytes encoded, std::optional<int> page) {
  const TiffFile tiff(encoded, page.value_or(0));
  if (!page && TIFFLastDirectory(tiff.get()) == 0 && has_more_full_pages(encoded))
    fail<DataError>("it has several full pages: choose one, as in image.decode(page=0)");
  const auto height = tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  const auto width = tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  const int orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION);
  const int photometric = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);

  const std::optional<Color> color = color_model(photometric);
  Raster raster = color ? read_samples(tiff, height, width, photometric, *color)
                        : read_converted(tiff, height, width, orientation);
  raster.orientation = orientation >= 1 && orientation <= 8 ? orientation : 1;
  return raster;
}

}  // namespace feedline::media

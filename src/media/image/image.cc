#include "media/image/image.h"

#include "containers/signature.h"
#include "core/error.h"
#include "media/image/codecs/codecs.h"
#include "media/image/jpeg/image.h"

namespace feedline::media {
namespace {

class DecodedImage final : public Image {
 public:
  DecodedImage(Tensor tensor, int orientation)
      : tensor_(std::move(tensor)), pixels_(Pixels::of(tensor_)), orientation_(orientation) {}

  Header header() const override {
    return {{pixels_.height, pixels_.width}, pixels_.channels, pixels_.dtype, orientation_};
  }
  Region region(const Rect& rect, int /*reduction*/) override {
    return {pixels_.cropped(rect), std::move(tensor_)};
  }

 private:
  Tensor tensor_;
  Pixels pixels_;
  int orientation_;
};

class DecodedFile final : public RasterFile {
 public:
  explicit DecodedFile(Raster raster)
      : raster_(std::move(raster)), pixels_(Pixels::of(raster_.pixels)) {}

  Image::Header header() const override {
    return {{pixels_.height, pixels_.width}, pixels_.channels, pixels_.dtype, raster_.orientation};
  }
  Rect covering(const Rect& /*rect*/) const override { return Rect::of(header().size); }
  Raster read(const Rect& /*rect*/) override { return std::move(raster_); }

 private:
  Raster raster_;
  Pixels pixels_;
};

class RasterImage final : public Image {
 public:
  RasterImage(ImageFormat format, Bytes encoded, const image::DecodeOptions& options)
      : format_(format),
        file_(open_raster(format, encoded, options)),
        mode_(options.mode),
        white_(options.max_value) {}

  Header header() const override {
    Header header = file_->header();
    if (mode_ == image::Mode::unchanged) return header;
    header.channels = mode_ == image::Mode::gray ? 1 : 3;
    header.dtype = DType::uint8;
    return header;
  }

  Region region(const Rect& rect, int /*reduction*/) override {
    return with_context(to_string(format_), [&] {
      const Rect covering = file_->covering(rect);
      Raster raster = file_->read(covering);
      if (white_) raster.white = white_;
      Tensor pixels = to_mode(raster, mode_);
      const Rect within{rect.top - covering.top, rect.left - covering.left, rect.height,
                        rect.width};
      return Region{Pixels::of(pixels).cropped(within), std::move(pixels)};
    });
  }

 private:
  ImageFormat format_;
  std::unique_ptr<RasterFile> file_;
  image::Mode mode_;
  std::optional<int> white_;
};

}  // namespace

std::unique_ptr<RasterFile> open_raster(ImageFormat format, Bytes encoded,
                                        const image::DecodeOptions& options) {
  const auto decoded = [](Raster raster) {
    return std::make_unique<DecodedFile>(std::move(raster));
  };
  switch (format) {
    case ImageFormat::png: return open_png(encoded, options.allow_truncated);
    case ImageFormat::webp: return open_webp(encoded);
    case ImageFormat::tiff: return decoded(decode_tiff(encoded, options.page));
    case ImageFormat::jpeg2000: return decoded(decode_jpeg2000(encoded));
    case ImageFormat::gif: return decoded(decode_gif(encoded));
    case ImageFormat::bmp: return decoded(decode_bmp(encoded));
    default: return decoded(decode_pnm(encoded));
  }
}

std::unique_ptr<Image> open_image(Bytes encoded, const image::DecodeOptions& options,
                                  const jpeg::SeekIndex* index) {
  const std::string_view head(reinterpret_cast<const char*>(encoded.data()), encoded.size());
  const auto format = image_format(head);
  if (!format) {
    fail<DataError>("not an image that Feedline decodes: it is {}", describe_content(head));
  }
  return with_context(to_string(*format), [&]() -> std::unique_ptr<Image> {
    if (format != ImageFormat::tiff && options.page > 0)
      fail<DataError>("it has no page {}", *options.page);
    if (format == ImageFormat::jpeg) return open_jpeg(encoded, options, index);
    return std::make_unique<RasterImage>(*format, encoded, options);
  });
}

std::unique_ptr<Image> wrap_pixels(Tensor pixels, int orientation) {
  return std::make_unique<DecodedImage>(std::move(pixels), orientation);
}

}  // namespace feedline::media

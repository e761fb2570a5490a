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

}  // namespace

Raster decode_raster(ImageFormat format, Bytes encoded, const image::DecodeOptions& options) {
  switch (format) {
    case ImageFormat::png: return decode_png(encoded, options.allow_truncated);
    case ImageFormat::webp: return decode_webp(encoded);
    case ImageFormat::tiff: return decode_tiff(encoded, options.page);
    case ImageFormat::jpeg2000: return decode_jpeg2000(encoded);
    case ImageFormat::gif: return decode_gif(encoded);
    case ImageFormat::bmp: return decode_bmp(encoded);
    default: return decode_pnm(encoded);
  }
}

std::unique_ptr<Image> open_image(Bytes encoded, const image::DecodeOptions& options,
                                  const jpeg::SeekIndex* index) {
  const std::string_view head(reinterpret_cast<const char*>(encoded.data()), encoded.size());
  const auto format = image_format(head);
  if (!format) {
    fail<DataError>("not an image that Feedline decodes: it is {}", describe_content(head));
  }
  return with_context(to_string(*format), [&] {
    if (format != ImageFormat::tiff && options.page > 0)
      fail<DataError>("it has no page {}", *options.page);
    if (format == ImageFormat::jpeg) return open_jpeg(encoded, options, index);
    Raster raster = decode_raster(*format, encoded, options);
    if (options.max_value) raster.white = options.max_value;
    return wrap_pixels(to_mode(raster, options.mode), raster.orientation);
  });
}

std::unique_ptr<Image> wrap_pixels(Tensor pixels, int orientation) {
  return std::make_unique<DecodedImage>(std::move(pixels), orientation);
}

}  // namespace feedline::media

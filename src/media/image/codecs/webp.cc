#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>

#include "core/error.h"
#include "core/settings.h"
#include "media/image/codecs/codecs.h"
#include "media/image/codecs/handle.h"

namespace feedline::media {
namespace {

constexpr std::string_view kDamaged = "the data is damaged or cut short";

void decode_still(const WebPData& data, const Rect& rect, const Pixels& out) {
  WebPDecoderConfig config;
  if (WebPInitDecoderConfig(&config) == 0) fail<Error>("libwebp has another version");
  config.options.use_cropping = 1;
  config.options.crop_top = rect.top;
  config.options.crop_left = rect.left;
  config.options.crop_height = rect.height;
  config.options.crop_width = rect.width;
  config.output.colorspace = out.channels == 4 ? MODE_RGBA : MODE_RGB;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {out.data, static_cast<int>(out.stride), out.bytes().size()};
  if (WebPDecode(data.bytes, data.size, &config) != VP8_STATUS_OK) fail<DataError>(kDamaged);
}

void decode_first_frame(const WebPData& data, const Pixels& out) {
  const Handle<WebPAnimDecoder, WebPAnimDecoderDelete> animation(
      WebPAnimDecoderNew(&data, nullptr));
  std::uint8_t* rgba = nullptr;
  int timestamp = 0;
  if (!animation || WebPAnimDecoderGetNext(animation.get(), &rgba, &timestamp) == 0) {
    fail<DataError>(kDamaged);
  }
  const std::span<std::uint8_t> bytes = out.bytes();
  for (std::size_t at = 0; at < bytes.size(); at += out.channels, rgba += 4) {
    std::copy_n(rgba, out.channels, &bytes[at]);
  }
}

int find_orientation(const WebPData& data) {
  const Handle<WebPDemuxer, WebPDemuxDelete> demuxer(WebPDemux(&data));
  WebPChunkIterator found{};
  if (!demuxer || WebPDemuxGetChunk(demuxer.get(), "EXIF", 1, &found) == 0) return 1;
  const Bytes exif(found.chunk.bytes, found.chunk.size);
  WebPDemuxReleaseChunkIterator(&found);
  return exif_orientation(exif);
}

class WebpFile final : public RasterFile {
 public:
  explicit WebpFile(Bytes encoded) : data_{encoded.data(), encoded.size()} {
    WebPBitstreamFeatures features{};
    if (WebPGetFeatures(data_.bytes, data_.size, &features) != VP8_STATUS_OK)
      fail<DataError>("the header is damaged or cut short");
    check_image_size(features.height, features.width);
    header_ = {{features.height, features.width},
               features.has_alpha != 0 ? 4 : 3,
               DType::uint8,
               find_orientation(data_)};
    is_animation_ = features.has_animation != 0;
  }

  Image::Header header() const override { return header_; }

  /// The library starts on even coordinates, and doubles chroma as if the image ended with the
  /// crop.
  Rect covering(const Rect& rect) const override {
    if (is_animation_) return Rect::of(header_.size);
    const int top = std::max(0, rect.top - 1) & ~1;
    const int left = std::max(0, rect.left - 1) & ~1;
    return {top, left, std::min(header_.size.height, rect.top + rect.height + 1) - top,
            std::min(header_.size.width, rect.left + rect.width + 1) - left};
  }

  Raster read(const Rect& rect) override {
    Raster raster(rect.height, rect.width, header_.channels, DType::uint8, Raster::Color::rgb);
    if (is_animation_) {
      decode_first_frame(data_, Pixels::of(raster.pixels));
    } else {
      decode_still(data_, rect, Pixels::of(raster.pixels));
    }
    return raster;
  }

 private:
  WebPData data_;
  Image::Header header_;
  bool is_animation_ = false;
};

}  // namespace

std::unique_ptr<RasterFile> open_webp(Bytes encoded) { return std::make_unique<WebpFile>(encoded); }

}  // namespace feedline::media

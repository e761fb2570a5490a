#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>

#include "core/error.h"
#include "media/image/codecs/codecs.h"
#include "media/image/codecs/handle.h"

namespace feedline::media {
namespace {

constexpr std::string_view kDamaged = "the data is damaged or cut short";

void decode_still(Bytes encoded, const Pixels& out) {
  const auto decode = out.channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  if (decode(encoded.data(), encoded.size(), out.data, out.bytes().size(),
             static_cast<int>(out.stride)) == nullptr) {
    fail<DataError>(kDamaged);
  }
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

}  // namespace

Raster decode_webp(Bytes encoded) {
  WebPBitstreamFeatures header{};
  if (WebPGetFeatures(encoded.data(), encoded.size(), &header) != VP8_STATUS_OK) {
    fail<DataError>("the header is damaged or cut short");
  }
  Raster raster(header.height, header.width, header.has_alpha != 0 ? 4 : 3, DType::uint8,
                Raster::Color::rgb);
  const WebPData data{encoded.data(), encoded.size()};
  if (header.has_animation != 0) {
    decode_first_frame(data, Pixels::of(raster.pixels));
  } else {
    decode_still(encoded, Pixels::of(raster.pixels));
  }
  raster.orientation = find_orientation(data);
  return raster;
}

}  // namespace feedline::media

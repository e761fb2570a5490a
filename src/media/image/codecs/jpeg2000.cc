#include <openjpeg.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/settings.h"
#include "core/text.h"
#include "media/image/codecs/codecs.h"
#include "media/image/codecs/cursor.h"
#include "media/image/codecs/handle.h"

namespace feedline::media {
namespace {

constexpr OPJ_UINT32 kMaxComponents = 64;

Cursor& cursor_of(void* user) { return *static_cast<Cursor*>(user); }

auto open_stream(Cursor& cursor) {
  auto stream = own<opj_stream_destroy>(opj_stream_create(1 << 16, OPJ_TRUE));
  opj_stream_set_user_data(stream.get(), &cursor, nullptr);
  opj_stream_set_user_data_length(stream.get(), cursor.size());
  opj_stream_set_read_function(stream.get(), [](void* out, OPJ_SIZE_T wanted, void* user) {
    const OPJ_SIZE_T count = cursor_of(user).copy_to(out, wanted);
    return count > 0 ? count : static_cast<OPJ_SIZE_T>(-1);
  });
  opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T count, void* user) {
    cursor_of(user).seek(cursor_of(user).position() + count);
    return count;
  });
  opj_stream_set_seek_function(stream.get(), [](OPJ_OFF_T position, void* user) -> OPJ_BOOL {
    cursor_of(user).seek(position);
    return OPJ_TRUE;
  });
  return stream;
}

void keep_first_error(const char* message, void* user) {
  auto& error = *static_cast<std::string*>(user);
  if (error.empty()) error = trim(message);
}

/// Components are separate planes, which may be signed, subsampled and of any depth.
template <class T>
void copy_component(const opj_image_comp_t& plane, int channel, const Pixels& out) {
  constexpr int kBits = std::numeric_limits<T>::digits;
  const auto precision = static_cast<int>(plane.prec);
  if (plane.data == nullptr || plane.w == 0 || plane.h == 0 || precision < 1 || precision > 30) {
    fail<DataError>("component {} is missing or has {} bits", channel, precision);
  }
  const std::int64_t offset = plane.sgnd != 0 ? 1 << (precision - 1) : 0;
  for (int y = 0; y < out.height; ++y) {
    const OPJ_INT32* from =
        plane.data + (std::size_t{std::min(y / plane.dy, plane.h - 1)} * plane.w);
    T* into = reinterpret_cast<T*>(out.row(y)) + channel;
    for (int x = 0; x < out.width; ++x, into += out.channels) {
      const std::int64_t level = std::clamp<std::int64_t>(
          from[std::min(x / plane.dx, plane.w - 1)] + offset, 0, (1 << precision) - 1);
      *into = static_cast<T>((level << kBits) >> precision);
    }
  }
}

template <class T>
void ycc_to_rgb(std::span<T> samples, std::size_t channels) {
  constexpr double kWhite = std::numeric_limits<T>::max();
  const auto level = [](double value) {
    return static_cast<T>(std::lround(std::clamp(value, 0.0, +kWhite)));
  };
  for (std::size_t at = 0; at < samples.size(); at += channels) {
    const double luma = samples[at];
    const double blue = samples[at + 1] - ((kWhite + 1) / 2);
    const double red = samples[at + 2] - ((kWhite + 1) / 2);
    samples[at] = level(luma + (1.402 * red));
    samples[at + 1] = level(luma - (0.344136 * blue) - (0.714136 * red));
    samples[at + 2] = level(luma + (1.772 * blue));
  }
}

template <class T>
Raster interleave(const opj_image_t& image) {
  using enum Raster::Color;
  const auto channels = static_cast<int>(image.numcomps);
  Raster raster(image.y1 - image.y0, image.x1 - image.x0, channels, dtype_of<T>(),
                image.color_space == OPJ_CLRSPC_CMYK ? cmyk
                : channels >= 3                      ? rgb
                                                     : gray);
  for (int channel = 0; channel < channels; ++channel) {
    copy_component<T>(image.comps[channel], channel, Pixels::of(raster.pixels));
  }
  // A bare code stream names no colour space, but only chroma is ever subsampled.
  if (raster.color == rgb &&
      (image.color_space == OPJ_CLRSPC_SYCC || image.comps[1].dx > image.comps[0].dx)) {
    ycc_to_rgb(raster.pixels.span<T>(), channels);
  }
  return raster;
}

}  // namespace

Raster decode_jpeg2000(Bytes encoded) {
  Cursor cursor(encoded);
  const auto stream = open_stream(cursor);
  std::string error;
  const auto codec = own<opj_destroy_codec>(
      opj_create_decompress(encoded[0] == 0xFF ? OPJ_CODEC_J2K : OPJ_CODEC_JP2));
  opj_set_error_handler(codec.get(), keep_first_error, &error);
  const auto check = [&](OPJ_BOOL succeeded) {
    if (succeeded == 0)
      fail<DataError>("{}", error.empty() ? "the data is damaged or cut short" : error);
  };

  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  check(opj_setup_decoder(codec.get(), &parameters));
  opj_image_t* created = nullptr;
  const OPJ_BOOL has_header = opj_read_header(stream.get(), codec.get(), &created);
  const Handle<opj_image_t, opj_image_destroy> image(created);
  check(has_header);

  const std::int64_t height = image->y1 - image->y0;
  const std::int64_t width = image->x1 - image->x0;
  check_image_size(height, width);
  if (image->numcomps > kMaxComponents)
    fail<DataError>("it has more than {} components", kMaxComponents);
  checked_sample_bytes(height * width * image->numcomps, sizeof(OPJ_INT32));

  check(opj_decode(codec.get(), stream.get(), image.get()));
  check(opj_end_decompress(codec.get(), stream.get()));
  const OPJ_UINT32 bits = image->comps[0].prec;
  Raster raster = bits > 8 ? interleave<std::uint16_t>(*image) : interleave<std::uint8_t>(*image);
  // Any other depth has been stretched to 16 bits.
  if (bits != 16) raster.white = UINT16_MAX;
  return raster;
}

}  // namespace feedline::media

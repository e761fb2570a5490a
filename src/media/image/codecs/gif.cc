#include <gif_lib.h>

#include <algorithm>

#include "media/image/codecs/codecs.h"
#include "media/image/codecs/cursor.h"
#include "media/image/codecs/handle.h"

namespace feedline::media {
namespace {

int read_bytes(GifFileType* gif, GifByteType* out, int count) {
  return static_cast<int>(static_cast<Cursor*>(gif->UserData)->copy_to(out, count));
}

void close_gif(GifFileType* gif) { DGifCloseFile(gif, nullptr); }

[[noreturn]] void throw_gif_error(int code) {
  const char* cause =
      code == D_GIF_ERR_READ_FAILED ? "the file is cut short" : GifErrorString(code);
  fail<DataError>("{}", cause != nullptr ? cause : "the data is damaged");
}

void check(const GifFileType* gif, int result) {
  if (result == GIF_ERROR) throw_gif_error(gif->Error);
}

/// Reads up to the first frame's pixels, and returns the index that shows where the frame does not.
std::uint8_t seek_first_frame(GifFileType* gif) {
  std::uint8_t backdrop = 0;
  GifRecordType record{};
  for (check(gif, DGifGetRecordType(gif, &record)); record == EXTENSION_RECORD_TYPE;
       check(gif, DGifGetRecordType(gif, &record))) {
    int kind = 0;
    GifByteType* block = nullptr;
    check(gif, DGifGetExtension(gif, &kind, &block));
    GraphicsControlBlock control{};
    if (kind == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
        DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK) {
      backdrop = std::max(0, control.TransparentColor);
    }
    while (block != nullptr) check(gif, DGifGetExtensionNext(gif, &block));
  }
  if (record != IMAGE_DESC_RECORD_TYPE) fail<DataError>("it holds no image");
  check(gif, DGifGetImageDesc(gif));
  return backdrop;
}

void read_frame(GifFileType* gif, const Pixels& frame) {
  const auto read_pass = [&](int first, int step) {
    for (int y = first; y < frame.height; y += step) {
      check(gif, DGifGetLine(gif, frame.row(y), frame.width));
    }
  };
  if (!gif->Image.Interlace) return read_pass(0, 1);
  read_pass(0, 8);
  for (const int step : {8, 4, 2}) read_pass(step / 2, step);
}

}  // namespace

Raster decode_gif(Bytes encoded) {
  Cursor cursor(encoded);
  int code = 0;
  const Handle<GifFileType, close_gif> gif(DGifOpen(&cursor, read_bytes, &code));
  if (!gif) throw_gif_error(code);
  const std::uint8_t backdrop = seek_first_frame(gif.get());

  const GifImageDesc& frame = gif->Image;
  if (frame.Width == 0 || frame.Height == 0) fail<DataError>("its first frame is empty");
  const ColorMapObject* colors = frame.ColorMap != nullptr ? frame.ColorMap : gif->SColorMap;
  Raster raster(std::max(gif->SHeight, frame.Top + frame.Height),
                std::max(gif->SWidth, frame.Left + frame.Width), 1, DType::uint8,
                colors != nullptr ? Raster::Color::palette : Raster::Color::gray);
  for (int i = 0; colors != nullptr && i < std::min(colors->ColorCount, 256); ++i) {
    raster.palette[i] = {colors->Colors[i].Red, colors->Colors[i].Green, colors->Colors[i].Blue};
  }
  const Pixels screen = Pixels::of(raster.pixels);
  std::ranges::fill(screen.bytes(), backdrop);
  read_frame(gif.get(), screen.cropped({frame.Top, frame.Left, frame.Height, frame.Width}));
  return raster;
}

}  // namespace feedline::media

#include <feedline/inspect.h>

#include <cerrno>
#include <fstream>

#include "core/error.h"
#include "core/text.h"
#include "media/image/pixels.h"
#include "storage/path.h"

#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

namespace feedline {
namespace {

// Above 90, colours keep their full resolution, which thin boxes need.
constexpr int kJpegQuality = 91;
constexpr int kLongestJpegSide = 65500;

void append_to(void* file, void* bytes, int count) {
  static_cast<std::string*>(file)->append(static_cast<const char*>(bytes), count);
}

std::string encode(const Tensor& tensor, bool as_png) {
  require(tensor.dtype() == DType::uint8 && Shape{kVariable, kVariable, 3}.admits(tensor.shape()),
          "a sheet's pixels must be uint8 (H, W, 3)");
  const media::Pixels pixels = media::Pixels::of(tensor);
  require(as_png || std::max(pixels.height, pixels.width) <= kLongestJpegSide,
          "the sheet is too long for a JPEG");
  std::string file;
  const int succeeded =
      as_png
          ? stbi_write_png_to_func(append_to, &file, pixels.width, pixels.height, 3, pixels.data, 0)
          : stbi_write_jpg_to_func(append_to, &file, pixels.width, pixels.height, 3, pixels.data,
                                   kJpegQuality);
  if (succeeded == 0) throw std::bad_alloc();
  return file;
}

}  // namespace

std::string Sheet::png() const { return encode(pixels, true); }

void Sheet::save(const std::string& path) const {
  const std::string ending = to_lower(storage::extension(path));
  require(ending == ".png" || ending == ".jpg" || ending == ".jpeg",
          "{}: the name must end in .png, .jpg or .jpeg", path);
  const std::string bytes = encode(pixels, ending == ".png");
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw_system_error(path, errno);
}

}  // namespace feedline

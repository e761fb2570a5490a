#include "containers/signature.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.h"

namespace feedline::media {
namespace {

using namespace std::string_view_literals;

template <class Meaning>
struct Signature {
  std::size_t offset;
  std::string_view bytes;
  Meaning meaning;

  bool matches(std::string_view head) const {
    return head.size() >= offset && head.substr(offset).starts_with(bytes);
  }
};

constexpr auto kImages = std::to_array<Signature<ImageFormat>>({
    {0, "\xFF\xD8", ImageFormat::jpeg},
    {0, "\x89PNG", ImageFormat::png},
    {8, "WEBP", ImageFormat::webp},
    {0, "II*\0"sv, ImageFormat::tiff},
    {0, "II+\0"sv, ImageFormat::tiff},
    {0, "MM\0*"sv, ImageFormat::tiff},
    {0, "MM\0+"sv, ImageFormat::tiff},
    {4, "jP  ", ImageFormat::jpeg2000},
    {0, "\xFF\x4F\xFF\x51", ImageFormat::jpeg2000},
    {0, "GIF8", ImageFormat::gif},
});

constexpr auto kOthers = std::to_array<Signature<std::string_view>>({
    {4, "ftypavi", "an AVIF image"},
    {4, "ftyphei", "a HEIC image"},
    {4, "ftypmif", "a HEIF image"},
    {4, "ftypM4A", "M4A audio"},
    {4, "ftyp", "an MP4 or QuickTime video"},
    {0, "\xFF\x0A", "a JPEG XL image"},
    {4, "JXL ", "a JPEG XL image"},
    {0, "8BPS", "a Photoshop file"},
    {0, "v/1\x01", "an OpenEXR image"},
    {128, "DICM", "a DICOM file"},
    {0, "%PDF", "a PDF document"},
    {0, "PK\x03\x04", "a zip archive"},
    {257, "ustar", "a tar archive"},
    {0, "\x1F\x8B", "gzip data"},
    {0, "\x28\xB5\x2F\xFD", "zstd data"},
    {0, "\xFD\x37zXZ", "xz data"},
    {4, "1AY&SY", "bzip2 data"},
    {0, "\x04\x22\x4D\x18", "LZ4 data"},
    {0, "7z\xBC\xAF", "a 7-Zip archive"},
    {0, "Rar!\x1A", "a RAR archive"},
    {0, "PAR1\x15", "a Parquet file"},
    {0, "ARROW1\0"sv, "an Arrow file"},
    {0, "Obj\x01", "an Avro file"},
    {0, "\x89HDF", "an HDF5 file"},
    {0, "MATLAB 5.0", "a MATLAB file"},
    {0, "MATLAB 7.3", "a MATLAB file"},
    {344, "n+1\0"sv, "a NIfTI volume"},
    {0, "SQLite format 3", "an SQLite database"},
    {0, "\x80\x02}", "a Python pickle"},
    {0, "\x80\x03}", "a Python pickle"},
    {0, "\x80\x04\x95", "a Python pickle"},
    {0, "\x80\x05\x95", "a Python pickle"},
    {0, "\x93NUMPY", "a NumPy array"},
    {8, "WAVE", "WAV audio"},
    {0, "fLaC", "FLAC audio"},
    {0, "OggS", "an Ogg stream"},
    {8, "AIFF", "AIFF audio"},
    {0, "NIST_1A", "SPHERE audio"},
    {0, "ID3\2", "MP3 audio"},
    {0, "ID3\3", "MP3 audio"},
    {0, "ID3\4", "MP3 audio"},
    {0, "\xFF\xF1", "AAC audio"},
    {0, "\xFF\xF9", "AAC audio"},
    {8, "AVI ", "an AVI video"},
    {0, "\x1A\x45\xDF\xA3", "a Matroska or WebM video"},
    {0, "\0\x05\x16\x07"sv, "a macOS resource fork"},
    {0, "\xFF\xFE", "UTF-16 text (save it as UTF-8)"},
    {0, "\xFE\xFF", "UTF-16 text (save it as UTF-8)"},
    {0, "version https://git-lfs", "a Git LFS pointer (run git lfs pull)"},
});

bool is_text(std::string_view head) {
  return std::ranges::none_of(head, [](char c) {
    return static_cast<unsigned char>(c) < ' ' && kBlanks.find(c) == std::string_view::npos;
  });
}

}  // namespace

std::string_view to_string(ImageFormat format) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"JPEG", "PNG", "WebP", "TIFF", "JPEG 2000", "GIF", "BMP", "PNM"});
  return kNames[static_cast<std::size_t>(format)];
}

std::optional<ImageFormat> image_format(std::string_view head) {
  for (const auto& signature : kImages) {
    if (signature.matches(head)) return signature.meaning;
  }
  // These two signatures are so short that text could begin with them.
  if (head.starts_with("BM") && !is_text(head.substr(0, 18))) return ImageFormat::bmp;
  if (head.size() > 2 && head[0] == 'P' && head[1] >= '1' && head[1] <= '6' &&
      trim(head.substr(2, 1)).empty()) {
    return ImageFormat::pnm;
  }
  return std::nullopt;
}

bool is_mpeg_audio_frame(std::string_view head) {
  // Layer I is left out: it starts as UTF-16's byte-order mark does.
  const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(head[at]); };
  return head.size() > 2 && byte(0) == 0xFF && byte(1) >= 0xE0 && (byte(1) >> 1 & 3) % 3 != 0;
}

bool has_signature(std::string_view head) {
  return image_format(head) || is_mpeg_audio_frame(head) ||
         std::ranges::any_of(kOthers,
                             [&](const auto& signature) { return signature.matches(head); });
}

std::string describe_content(std::string_view head) {
  if (head.empty()) return "empty";
  if (const auto format = image_format(head)) return fmt::format("a {} image", to_string(*format));
  for (const auto& signature : kOthers) {
    if (signature.matches(head)) return std::string(signature.meaning);
  }
  if (is_mpeg_audio_frame(head)) return "MP3 audio";
  head = head.substr(0, 512);
  if (is_text(head)) {
    const std::string lower = to_lower(head);
    if (lower.find("<svg") != std::string::npos) return "an SVG drawing";
    if (lower.find("<html") != std::string::npos ||
        lower.find("doctype html") != std::string::npos) {
      return "an HTML page";
    }
    head = trim(head);
    return fmt::format("text that begins '{}'",
                       head.substr(0, std::min(head.find_first_of("\r\n"), 60UL)));
  }
  std::string text = "data that begins with the bytes";
  for (const char c : head.substr(0, 8))
    text += fmt::format(" {:02x}", static_cast<unsigned char>(c));
  return text;
}

}  // namespace feedline::media

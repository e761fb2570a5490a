#include "containers/files/filters.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/text.h"
#include "storage/path.h"

namespace feedline {
namespace {

constexpr auto kImageExtensions = std::to_array<std::string_view>(
    {".jpg",  ".jpeg", ".png",   ".webp", ".bmp",  ".tif", ".tiff", ".gif", ".jpe",
     ".jfif", ".jif",  ".pjpeg", ".mpo",  ".apng", ".dib", ".pnm",  ".ppm", ".pgm",
     ".pbm",  ".pam",  ".jp2",   ".j2k",  ".j2c",  ".jpc", ".jpf",  ".jpx", ".avif",
     ".heic", ".heif", ".hif",   ".jxl",  ".tga",  ".pcx", ".qoi"});
constexpr auto kAudioExtensions = std::to_array<std::string_view>(
    {".wav",  ".flac", ".ogg", ".mp3",  ".opus", ".m4a", ".aac",  ".sph", ".aif",  ".aiff",
     ".aifc", ".au",   ".snd", ".caf",  ".wave", ".w64", ".rf64", ".bwf", ".nist", ".voc",
     ".oga",  ".spx",  ".mp2", ".mpga", ".m4b",  ".mka", ".weba", ".wma", ".amr",  ".ac3",
     ".eac3", ".dts",  ".ape", ".wv",   ".wv1",  ".wv2", ".tta",  ".shn"});
constexpr auto kVideoExtensions = std::to_array<std::string_view>(
    {".mp4",  ".m4v",  ".mov",  ".mkv", ".webm", ".avi",  ".mpg", ".mpeg", ".ts",
     ".mts",  ".m2ts", ".flv",  ".wmv", ".ogv",  ".3gp",  ".mxf", ".y4m",  ".ivf",
     ".h264", ".h265", ".hevc", ".3g2", ".asf",  ".divx", ".dv",  ".f4v",  ".m2v",
     ".mpe",  ".nut",  ".obu",  ".qt",  ".rm",   ".rmvb", ".vob"});

std::span<const std::string_view> extensions_of(MediaKind kind) {
  if (kind == MediaKind::image) return kImageExtensions;
  if (kind == MediaKind::audio) return kAudioExtensions;
  return kVideoExtensions;
}

}  // namespace

std::optional<MediaKind> media_kind(std::string_view name) {
  const std::string ending = to_lower(storage::extension(name));
  for (const MediaKind kind : {MediaKind::image, MediaKind::audio, MediaKind::video}) {
    const auto known = extensions_of(kind);
    if (std::ranges::find(known, ending) != known.end()) return kind;
  }
  return std::nullopt;
}

std::string_view media_field(std::string_view name) {
  const std::optional<MediaKind> kind = media_kind(name);
  if (kind == MediaKind::audio) return "audio";
  return kind == MediaKind::video ? "video" : "image";
}

std::vector<std::string> globs_of(MediaKind kind) {
  std::vector<std::string> globs;
  for (const std::string_view ending : extensions_of(kind))
    globs.push_back(std::string(1, '*').append(ending));
  return globs;
}

bool has_known_extension(std::string_view name) {
  return media_kind(name).value_or(MediaKind::video) != MediaKind::video;
}

bool NameFilter::operator()(const std::string& name) const {
  return globs_.empty() || std::ranges::any_of(globs_, [&](const std::string& glob) {
           return fnmatch(glob.c_str(), name.c_str(), case_sensitive_ ? 0 : FNM_CASEFOLD) == 0;
         });
}

}  // namespace feedline

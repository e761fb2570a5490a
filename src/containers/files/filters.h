#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace feedline {

enum class MediaKind : std::uint8_t { image, audio, video };

/// What a name's extension says that the file holds, in either case. Formats that Feedline cannot
/// decode count too, so that such a file becomes a bad sample and is not lost.
std::optional<MediaKind> media_kind(std::string_view name);
/// "image", "audio" or "video": the field for such a file. The first is also for any other.
std::string_view media_field(std::string_view name);
/// The extensions of a kind, as globs.
std::vector<std::string> globs_of(MediaKind kind);

/// Whether a name ends like an image's or an audio file's.
bool has_known_extension(std::string_view name);

/// Globs on a base name. With none, everything passes.
class NameFilter {
 public:
  NameFilter(std::vector<std::string> globs, bool case_sensitive)
      : globs_(std::move(globs)), case_sensitive_(case_sensitive) {}

  bool operator()(const std::string& name) const;
  bool is_empty() const { return globs_.empty(); }

 private:
  std::vector<std::string> globs_;
  bool case_sensitive_;
};

}  // namespace feedline

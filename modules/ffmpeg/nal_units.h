#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace feedline::media::ffmpeg {

/// Looks into the packets of an H.264 or HEVC stream.
class NalUnits {
 public:
  /// `extra` is the codec's extra data.
  NalUnits(bool is_hevc, std::string_view extra);

  /// Whether an H.264 packet's first slice is of an IDR frame, which needs nothing before it.
  bool is_idr(std::string_view packet) const;

  /// The packet without the SEI units that are malformed or have no bearing on pixels; none if it
  /// has no such unit. A decoder that stops at any damage would also stop at a fault in a caption.
  std::optional<std::string> without_needless_sei(std::string_view packet) const;

 private:
  struct Unit {
    /// With its length or start code.
    std::string_view framed;
    std::string_view bytes;
  };

  /// Up to any unit that reaches past the packet's end.
  std::vector<Unit> split(std::string_view packet) const;
  int type_of(const Unit& unit) const;
  bool is_needless_sei(const Unit& unit) const;

  bool is_hevc_;
  /// Of the length before each unit; 0 if they have start codes.
  std::size_t length_bytes_ = 0;
};

}  // namespace feedline::media::ffmpeg

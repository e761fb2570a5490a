#include "nal_units.h"

#include <algorithm>
#include <cstdint>

namespace feedline::media::ffmpeg {
namespace {

constexpr std::string_view kStartCode("\0\0\1", 3);

/// Takes out the bytes that keep a start code from occurring in a unit.
std::string unescaped(std::string_view bytes) {
  std::string plain;
  int zeros = 0;
  for (const char byte : bytes) {
    if (zeros < 2 || byte != 3) plain += byte;
    zeros = byte == 0 ? zeros + 1 : 0;
  }
  return plain;
}

/// A sum of bytes, of which all but the last are 255.
std::optional<std::size_t> take_number(std::string_view& bytes) {
  const std::size_t last = bytes.find_first_not_of('\xFF');
  if (last == std::string_view::npos) return std::nullopt;
  const std::size_t number = (255 * last) + static_cast<std::uint8_t>(bytes[last]);
  bytes.remove_prefix(last + 1);
  return number;
}

bool bears_on_pixels(std::size_t type, std::string_view payload) {
  constexpr std::size_t kUserData = 5;
  constexpr std::size_t kRecoveryPoint = 6;
  constexpr std::size_t kFilmGrain = 19;
  constexpr std::size_t kImageHash = 132;
  constexpr std::size_t kUuidBytes = 16;
  // FFmpeg makes up for the faults of old releases of x264, which names itself here.
  if (type == kUserData)
    return payload.size() > kUuidBytes && payload.substr(kUuidBytes).starts_with("x264");
  return type == kRecoveryPoint || type == kFilmGrain || type == kImageHash;
}

}  // namespace

NalUnits::NalUnits(bool is_hevc, std::string_view extra) : is_hevc_(is_hevc) {
  // In an hvcC or avcC record. Early hvcC records have the version 0.
  const std::size_t length_size_at = is_hevc ? 21 : 4;
  const bool has_start_code = extra.starts_with(kStartCode) || extra.find(kStartCode) == 1;
  if (extra.size() > length_size_at && (is_hevc ? !has_start_code : extra[0] == 1))
    length_bytes_ = (extra[length_size_at] & 3) + 1;
}

std::vector<NalUnits::Unit> NalUnits::split(std::string_view packet) const {
  std::vector<Unit> units;
  while (packet.size() > std::max(length_bytes_, kStartCode.size())) {
    std::size_t begin = length_bytes_;
    std::size_t end = 0;
    if (length_bytes_ > 0) {
      for (const char byte : packet.substr(0, length_bytes_))
        end = (end << 8) | static_cast<std::uint8_t>(byte);
      end += begin;
    } else {
      begin = std::min(packet.find(kStartCode), packet.size()) + kStartCode.size();
      end = std::min(packet.find(kStartCode, begin), packet.size());
    }
    if (begin > end || end > packet.size()) break;
    if (end > begin) units.push_back({packet.substr(0, end), packet.substr(begin, end - begin)});
    packet.remove_prefix(end);
  }
  return units;
}

int NalUnits::type_of(const Unit& unit) const {
  return is_hevc_ ? (unit.bytes[0] >> 1) & 63 : unit.bytes[0] & 31;
}

bool NalUnits::is_idr(std::string_view packet) const {
  for (const Unit& unit : split(packet)) {
    if (const int type = type_of(unit); type >= 1 && type <= 5) return type == 5;
  }
  return false;
}

bool NalUnits::is_needless_sei(const Unit& unit) const {
  const int unit_type = type_of(unit);
  if (is_hevc_ ? unit_type != 39 && unit_type != 40 : unit_type != 6) return false;
  const std::string plain =
      unescaped(unit.bytes.substr(std::min<std::size_t>(is_hevc_ ? 2 : 1, unit.bytes.size())));
  // The last byte that is not 0 closes the unit.
  std::string_view messages(plain.data(), plain.find_last_not_of('\0') + 1);
  if (messages.ends_with('\x80')) messages.remove_suffix(1);
  bool is_needed = false;
  while (!messages.empty()) {
    const auto type = take_number(messages);
    const auto size = take_number(messages);
    if (!type || !size || *size > messages.size()) return true;
    is_needed |= bears_on_pixels(*type, messages.substr(0, *size));
    messages.remove_prefix(*size);
  }
  return !is_needed;
}

std::optional<std::string> NalUnits::without_needless_sei(std::string_view packet) const {
  std::string kept;
  std::size_t done = 0;
  for (const Unit& unit : split(packet)) {
    if (!is_needless_sei(unit)) continue;
    const auto begin = static_cast<std::size_t>(unit.framed.data() - packet.data());
    kept.append(packet.substr(done, begin - done));
    done = begin + unit.framed.size();
  }
  if (done == 0) return std::nullopt;
  return kept.append(packet.substr(done));
}

}  // namespace feedline::media::ffmpeg

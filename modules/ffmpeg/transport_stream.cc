#include "transport_stream.h"

#include <algorithm>
#include <vector>

namespace feedline::media::ffmpeg {
namespace {

constexpr std::uint8_t kSyncByte = 0x47;
constexpr int kProgramTableId = 0;
constexpr std::int64_t kLongestSearch = 64 << 20;

struct Framing {
  std::size_t header_at;
  std::size_t packet_bytes;
};

/// Blu-ray puts a time before each packet, and DVB a checksum after it.
std::optional<Framing> find_framing(std::span<const std::uint8_t> bytes) {
  for (const Framing framing : {Framing{0, 188}, {4, 192}, {0, 192}, {0, 204}}) {
    std::size_t at = framing.header_at;
    while (at < bytes.size() && bytes[at] == kSyncByte) at += framing.packet_bytes;
    if (at >= bytes.size()) return framing;
  }
  return std::nullopt;
}

}  // namespace

bool are_recordings_joined(const Input& input, int id, std::int64_t begin, std::int64_t end) {
  std::vector<std::uint8_t> bytes(
      std::clamp<std::int64_t>(std::min(end, input.size) - begin, 0, kLongestSearch));
  input.read(begin, std::as_writable_bytes(std::span(bytes)));
  const std::optional<Framing> framing = find_framing(bytes);
  if (!framing) return false;

  bool is_joined = false;
  bool follows_first_table = false;
  std::optional<int> expected;
  for (std::size_t at = framing->header_at; at + 4 <= bytes.size(); at += framing->packet_bytes) {
    const int packet_id = ((bytes[at + 1] & 0x1F) << 8) | bytes[at + 2];
    const bool starts_frame = (bytes[at + 1] & 0x40) != 0;
    const bool has_payload = (bytes[at + 3] & 0x10) != 0;
    const int counter = bytes[at + 3] & 0x0F;
    if (packet_id == kProgramTableId) follows_first_table |= counter == 0;
    if (packet_id != id || !has_payload) continue;
    if (expected && counter != expected) {
      // A file begins with its table of programs, and with all its counters at 0.
      if (!follows_first_table || !starts_frame || counter != 0) return false;
      is_joined = true;
    }
    expected = (counter + 1) % 16;
    follows_first_table = false;
  }
  return is_joined;
}

}  // namespace feedline::media::ffmpeg

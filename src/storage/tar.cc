#include "storage/tar.h"

#include <charconv>

#include "core/error.h"
#include "core/text.h"

namespace feedline::storage {
namespace {

using namespace std::string_view_literals;

constexpr std::int64_t kLongestExtension = 1 << 20;
constexpr std::int64_t kLargestSize = std::int64_t{1} << 60;

std::string_view up_to_nul(std::string_view field) { return field.substr(0, field.find('\0')); }

/// Octal text, or big-endian binary after a byte with its top bit set. Negative if it is neither.
std::int64_t parse_field(std::string_view field) {
  std::int64_t value = 0;
  if ((field[0] & 0x80) != 0) {
    for (const char byte : field.substr(1)) {
      if (value > kLargestSize >> 8) return -1;
      value = (value << 8) | static_cast<std::uint8_t>(byte);
    }
    return value;
  }
  field = trim(up_to_nul(field));
  if (field.empty()) return 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value, 8);
  return error == std::errc() && end == field.data() + field.size() ? value : -1;
}

struct Overrides {
  std::optional<std::string> name;
  std::optional<std::int64_t> size;

  /// Lines of "LENGTH key=value\n".
  void take_pax(std::string_view lines) {
    while (!up_to_nul(lines).empty()) {
      const std::size_t space = lines.find(' ');
      const std::size_t length = parse_number<std::size_t>(lines.substr(0, space)).value_or(0);
      if (space == std::string_view::npos || length < space + 2 || length > lines.size())
        fail<DataError>("a pax header is damaged");
      const std::string_view line = lines.substr(space + 1, length - space - 2);
      if (line.starts_with("path=")) name = line.substr(5);
      if (line.starts_with("size=")) size = parse_number<std::int64_t>(line.substr(5)).value_or(-1);
      if (line.starts_with("GNU.sparse.")) fail<DataError>("sparse members are not supported");
      lines.remove_prefix(length);
    }
  }
};

std::string stored_name(std::string_view header) {
  const std::string_view name = up_to_nul(header.substr(0, 100));
  const std::string_view prefix =
      header.substr(257, 6) == "ustar\0"sv ? up_to_nul(header.substr(345, 155)) : "";
  return prefix.empty() ? std::string(name) : fmt::format("{}/{}", prefix, name);
}

}  // namespace

bool is_tar_header(std::string_view block) {
  if (block.size() < kTarBlock) return false;
  int sum = 8 * ' ';
  for (const char byte : block.substr(0, kTarBlock)) sum += static_cast<std::uint8_t>(byte);
  for (const char byte : block.substr(148, 8)) sum -= static_cast<std::uint8_t>(byte);
  return sum == parse_field(block.substr(148, 8));
}

std::optional<TarMember> read_tar_member(const Source& archive, std::int64_t offset) {
  Overrides overrides;
  for (bool is_first = true;; is_first = false) {
    const std::string header = archive.peek(offset, kTarBlock);
    if (is_first && header.find_first_not_of('\0') == std::string::npos) return std::nullopt;
    archive.require(offset, kTarBlock);
    if (!is_tar_header(header)) fail<DataError>("the tar header at byte {} is damaged", offset);

    const char type = header[156];
    const bool is_extension = "LKxg"sv.find(type) != std::string_view::npos;
    const std::int64_t stored_size = parse_field(std::string_view(header).substr(124, 12));
    TarMember member{"", type == '0' || type == '\0' || type == '7', offset + kTarBlock,
                     is_extension ? stored_size : overrides.size.value_or(stored_size)};
    if (member.size < 0 || member.size > (is_extension ? kLongestExtension : kLargestSize) ||
        type == 'S') {
      fail<DataError>("the member at byte {} is sparse, or has no sound size", offset);
    }
    if (!is_extension) {
      member.name = overrides.name.value_or(stored_name(header));
      // Links and folders have no data, whatever their size says.
      if (type >= '1' && type <= '6') member.size = 0;
      return member;
    }
    if (type == 'L') overrides.name = up_to_nul(archive.peek(member.offset, member.size));
    if (type == 'x') overrides.take_pax(archive.peek(member.offset, member.size));
    offset = member.end();
  }
}

}  // namespace feedline::storage

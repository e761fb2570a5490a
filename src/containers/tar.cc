#include "containers/tar.h"

#include <algorithm>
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
  std::optional<std::string> sparse_name;
  bool is_sparse = false;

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
      if (line.starts_with("GNU.sparse.name=")) sparse_name = line.substr(16);
      is_sparse |= line.starts_with("GNU.sparse.") || line.starts_with("SUN.holesdata=");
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

char type_of(std::string_view header) { return header.size() > 156 ? header[156] : '\0'; }

/// Whether a header of this type only describes the member that follows.
bool describes_next(char type) { return "LKxX"sv.find(type) != std::string_view::npos; }

std::string_view describe_type(char type) {
  switch (type) {
    case '\0':
    case '0':
    case '7': return "";
    case '1': return "a hard link: pack the files with tar --hard-dereference";
    case '2': return "a symbolic link: pack the files with tar --dereference";
    case 'S': return "a sparse file: pack the files without tar --sparse";
    case 'M': return "the rest of a file from another volume";
    default: return "a device, or of an unknown type";
  }
}

/// GNU's list of a sparse file's stretches may go on in further blocks.
std::int64_t skip_sparse_map(const Source& archive, std::int64_t offset, std::string_view header) {
  for (bool more = header[482] != 0; more; offset += kTarBlock) {
    archive.require(offset, kTarBlock);
    more = archive.peek(offset + 504, 1)[0] != 0;
  }
  return offset;
}

/// `member`, which has its place and size, with all else that its headers say.
TarMember described(TarMember member, std::string_view header, const Overrides& overrides,
                    const Source& archive) {
  const char type = type_of(header);
  member.name = overrides.sparse_name.value_or(overrides.name.value_or(stored_name(header)));
  member.is_file = type != '5' && type != 'D' && type != 'V';
  member.unreadable_as = describe_type(overrides.is_sparse ? 'S' : type);
  if (type == 'S') member.offset = skip_sparse_map(archive, member.offset, header);
  // Links and folders have no data, whatever their size says.
  if (type >= '1' && type <= '6') member.size = 0;
  return member;
}

}  // namespace

bool is_tar_header(std::string_view block) {
  if (block.size() < kTarBlock) return false;
  int sum = 8 * ' ';
  for (const char byte : block.substr(0, kTarBlock)) sum += static_cast<std::uint8_t>(byte);
  for (const char byte : block.substr(148, 8)) sum -= static_cast<std::uint8_t>(byte);
  return sum == parse_field(block.substr(148, 8));
}

std::optional<TarMember> read_tar_member(const Source& archive, std::int64_t offset,
                                         const Gatherer* gatherer) {
  Overrides overrides;
  for (bool is_first = true;; is_first = false) {
    const std::string header = archive.peek(offset, kTarBlock, gatherer);
    if (is_first && header.find_first_not_of('\0') == std::string::npos) return std::nullopt;
    archive.require(offset, kTarBlock);
    if (!is_tar_header(header)) fail<DataError>("the tar header at byte {} is damaged", offset);

    const char type = type_of(header);
    const bool is_extension = describes_next(type) || type == 'g';
    const std::int64_t stored_size = parse_field(std::string_view(header).substr(124, 12));
    TarMember member{.offset = offset + kTarBlock,
                     .size = is_extension ? stored_size : overrides.size.value_or(stored_size)};
    if (member.size < 0 || member.size > (is_extension ? kLongestExtension : kLargestSize))
      fail<DataError>("the member at byte {} has no valid size", offset);
    if (!is_extension) return described(member, header, overrides, archive);
    if (type == 'L') overrides.name = up_to_nul(archive.peek(member.offset, member.size, gatherer));
    if (type == 'x' || type == 'X')
      overrides.take_pax(archive.peek(member.offset, member.size, gatherer));
    offset = member.end();
  }
}

std::int64_t skip_damaged_tar_member(const Source& archive, std::int64_t offset) {
  const auto block = [&] { return archive.peek(offset, kTarBlock); };
  // Without what describes it, a member would have the wrong name or size. So it goes too.
  for (bool more = true; more && offset < archive.size();) {
    const std::string header = block();
    more = describes_next(type_of(header));
    const std::int64_t size = is_tar_header(header) ? parse_field(header.substr(124, 12)) : 0;
    offset = TarMember{.offset = offset + kTarBlock, .size = std::max<std::int64_t>(size, 0)}.end();
    while (offset < archive.size() && !is_tar_header(block())) offset += kTarBlock;
  }
  return offset;
}

}  // namespace feedline::storage

#include "formats/hdf5/file.h"

#include <algorithm>
#include <array>
#include <bit>

#include "containers/signature.h"
#include "core/bytes.h"
#include "storage/cache/chunk_cache.h"
#include "storage/path.h"
#include "storage/path_guard.h"

namespace feedline::hdf5 {
namespace {

// The structure of a file on a server is fetched in these, since its parts lie all over.
constexpr std::int64_t kPageBytes = std::int64_t{128} << 10;
constexpr std::int64_t kLargestPart = std::int64_t{1} << 30;
constexpr std::int64_t kChecksumBytes = 4;
constexpr std::int64_t kSmallestUserBlock = 512;
constexpr int kIsOpenForWriting = 1;

struct CachedBytes final : storage::Chunk {
  explicit CachedBytes(std::string own) : data(std::move(own)) {}

  std::int64_t bytes() const override { return std::ssize(data); }

  std::string data;
};

/// Bob Jenkins's lookup3, with a seed of 0.
std::uint32_t lookup3(std::string_view bytes) {
  std::array<std::uint32_t, 3> state{};
  state.fill(0xDEADBEEF + bytes.size());
  while (!bytes.empty()) {
    std::array<std::uint32_t, 3> words{};
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(words.data()), sizeof words));
    for (std::size_t i = 0; i < 3; ++i) state[i] += words[i];
    const auto word = [&](std::size_t i) -> std::uint32_t& { return state[i % 3]; };
    if (bytes.empty()) {
      for (std::size_t i = 2; const int turn : {14, 11, 25, 16, 4, 14, 24}) {
        word(i) = (word(i) ^ word(i + 2)) - std::rotl(word(i + 2), turn);
        ++i;
      }
    } else {
      for (std::size_t i = 0; const int turn : {4, 6, 8, 16, 19, 4}) {
        word(i) = (word(i) - word(i + 2)) ^ std::rotl(word(i + 2), turn);
        word(i + 2) += word(i + 1);
        ++i;
      }
    }
  }
  return state[2];
}

bool has_its_checksum([[maybe_unused]] std::string_view bytes) {
#ifdef FEEDLINE_FUZZING
  return true;  // A fuzzer would never get past them.
#else
  const std::size_t size = bytes.size() - kChecksumBytes;
  return lookup3(bytes.substr(0, size)) == load<std::uint32_t>(bytes, size);
#endif
}

}  // namespace

File::File(FileSystemPtr fs, std::string path, bool trusts_paths)
    : fs_(std::move(fs)),
      path_(std::move(path)),
      trusts_paths_(trusts_paths),
      source_(*fs_, path_) {
  for (Address at = 0; at < source_.size(); at = std::max(2 * at, kSmallestUserBlock)) {
    if (peek(at, std::ssize(kSignature)) == kSignature) {
      read_superblock(at);
      return;
    }
  }
  fail<DataError>("not an HDF5 file: it is {}", media::describe_content(peek(0, 512)));
}

void File::read_superblock(Address found_at) {
  if (found_at > 0) source_ = source_.part(found_at, source_.size() - found_at);
  const std::string bytes = peek(0, 128);
  Cursor head = cursor(bytes).skip(kSignature.size());
  const int version = head.u8();
  if (version > 3) fail<DataError>("version {} of the superblock is not supported", version);
  head.skip(version < 2 ? 4 : 0);
  widths_ = {head.number(1), head.number(1)};
  for (const std::size_t width : {widths_.address, widths_.length})
    check(width == 2 || width == 4 || width == 8, "superblock", found_at);

  Cursor rest = cursor(head.rest());
  const bool is_growing = (rest.u8() & kIsOpenForWriting) != 0 && version == 3;
  rest.skip(version == 0 ? 8 : version == 1 ? 12 : 0);
  const Address base = rest.address();
  const std::int64_t size = rest.skip(widths_.address).address() - base;
  if (version < 2) rest.skip(widths_.address + widths_.length);
  root_ = rest.address();
  if (version >= 2) read_checked(0, std::ssize(bytes) - std::ssize(rest.rest()), kSignature);
  if (size > source_.size() && !is_growing)
    fail<DataError>("it is cut short: it has {} of its {} bytes", source_.size(), size);
}

std::string File::read(Address address, std::int64_t size) const {
  source_.require(address, size);
  check(size <= kLargestPart, "structure", address);
  if (!source_.is_remote() || size > kPageBytes) return source_.peek(address, size);
  std::string bytes;
  while (std::ssize(bytes) < size) {
    const Address next = address + std::ssize(bytes);
    const Address first = next / kPageBytes * kPageBytes;
    const auto page = storage::ChunkCache::get(
        key("page", first), [&] { return CachedBytes(source_.peek(first, kPageBytes)); });
    bytes.append(page->data, next - first, size - bytes.size());
  }
  return bytes;
}

std::string File::peek(Address address, std::int64_t size) const {
  source_.require(address, 0);
  return read(address, std::min(size, source_.size() - address));
}

std::string File::read_signed(Address address, std::int64_t size,
                              std::string_view signature) const {
  std::string bytes = read(address, size);
  check(bytes.starts_with(signature), "structure", address);
  return bytes.erase(0, signature.size());
}

std::string File::read_checked(Address address, std::int64_t size,
                               std::string_view signature) const {
  check(size >= std::ssize(signature), "structure", address);
  const std::string bytes = read(address, size + kChecksumBytes);
  check(bytes.starts_with(signature) && has_its_checksum(bytes), "structure", address);
  return bytes.substr(signature.size(), size - signature.size());
}

std::shared_ptr<const std::string> File::read_cached(Address address, std::int64_t size,
                                                     std::string_view signature) const {
  const auto chunk =
      storage::ChunkCache::get(Hash().add(key("checked", address)).add(size).add(signature).value(),
                               [&] { return CachedBytes(read_checked(address, size, signature)); });
  return {chunk, &chunk->data};
}

FilePtr File::open_linked(std::string_view name) const {
  const std::string path = storage::PathGuard::for_relative_names(trusts_paths_)
                               .resolve(storage::folder_of(path_), name);
  return with_context(path, [&] { return std::make_shared<File>(fs_, path, trusts_paths_); });
}

}  // namespace feedline::hdf5

#include "formats/tokens/megatron.h"

#include <algorithm>
#include <array>

#include "core/bytes.h"
#include "core/error.h"
#include "storage/cache/chunk_cache.h"

namespace feedline::tokens {
namespace {

constexpr std::int64_t kMegatronHeaderBytes = 34;
constexpr std::int64_t kEntriesPerPage = 1024;

struct IndexPage final : storage::Chunk {
  std::int64_t bytes() const override { return std::ssize(entries); }

  std::string entries;
};

DType megatron_type(int code) {
  using enum DType;
  static constexpr std::array kTypes = {any, uint8, int8, int16, int32, int64, any, any, uint16};
  if (code >= std::ssize(kTypes) || kTypes[code] == any)
    fail<DataError>("its type, number {}, is not one of integers", code);
  return kTypes[code];
}

}  // namespace

MegatronIndex::MegatronIndex(const storage::Source& file, std::int64_t token_bytes)
    : file_(file.without_read_ahead()), token_bytes_(token_bytes) {
  const Tensor bytes = file_.bytes(0, kMegatronHeaderBytes);
  const std::string_view header = as_text(bytes.bytes());
  if (!header.starts_with(kMegatronMagic) || load<std::uint64_t>(header, 9) != 1)
    throw DataError("it is not version 1 of Megatron's index");
  dtype_ = megatron_type(load<std::uint8_t>(header, 17));
  sequences_ = load<std::int64_t>(header, 18);
  bounds_ = load<std::int64_t>(header, 26);
  if (sequences_ < 0 || bounds_ < 1 || std::max(sequences_, bounds_) > file_.size())
    fail<DataError>("it cannot hold {} sequences and {} bounds of documents", sequences_, bounds_);
  file_.require(kMegatronHeaderBytes, (12 * sequences_) + (8 * bounds_));

  const std::int64_t last = sequences_ - 1;
  const std::int64_t end = last < 0 ? 0 : start_of(last) + bytes_of(last);
  if (end != token_bytes_)
    fail<DataError>("it is for {} bytes of tokens, but there are {}", end, token_bytes_);
  const std::int64_t table = kMegatronHeaderBytes + (12 * sequences_);
  if (entry<std::int64_t>(table, bounds_, 0) != 0 ||
      entry<std::int64_t>(table, bounds_, size()) != sequences_)
    fail<DataError>("its documents do not cover its {} sequences", sequences_);
}

template <class T>
T MegatronIndex::entry(std::int64_t table, std::int64_t count, std::int64_t nth) const {
  constexpr auto kWidth = std::int64_t{sizeof(T)};
  const std::int64_t first = nth - (nth % kEntriesPerPage);
  const std::int64_t offset = table + (first * kWidth);
  const auto page =
      storage::ChunkCache::get(file_.identity().add("megatron").add(offset).value(), [&] {
        IndexPage read;
        read.entries = file_.peek(offset, std::min(kEntriesPerPage, count - first) * kWidth);
        return read;
      });
  return load<T>(page->entries, (nth - first) * kWidth);
}

std::int64_t MegatronIndex::start_of(std::int64_t sequence) const {
  if (sequence == sequences_) return token_bytes_;
  const auto start =
      entry<std::int64_t>(kMegatronHeaderBytes + (4 * sequences_), sequences_, sequence);
  if (start < 0 || start > token_bytes_ ||
      start % static_cast<std::int64_t>(item_size(dtype_)) != 0 || (sequence == 0 && start != 0))
    fail<DataError>("the index puts sequence {} at byte {} of {}", sequence, start, token_bytes_);
  return start;
}

std::int64_t MegatronIndex::bytes_of(std::int64_t sequence) const {
  return entry<std::int32_t>(kMegatronHeaderBytes, sequences_, sequence) *
         static_cast<std::int64_t>(item_size(dtype_));
}

TokenRange MegatronIndex::operator[](std::int64_t document) const {
  const std::int64_t table = kMegatronHeaderBytes + (12 * sequences_);
  const auto first = entry<std::int64_t>(table, bounds_, document);
  const auto end = entry<std::int64_t>(table, bounds_, document + 1);
  if (first < 0 || end < first || end > sequences_)
    fail<DataError>("the index gives it the sequences {} to {}", first, end);
  const std::int64_t begin = start_of(first);
  std::int64_t reached = begin;
  for (std::int64_t sequence = first; sequence < end; ++sequence) {
    const std::int64_t bytes = bytes_of(sequence);
    reached += bytes;
    if (bytes < 0 || reached != start_of(sequence + 1))
      fail<DataError>("the index disagrees with itself on the length of sequence {}", sequence);
  }
  const auto width = static_cast<std::int64_t>(item_size(dtype_));
  return {begin / width, (reached - begin) / width};
}

}  // namespace feedline::tokens

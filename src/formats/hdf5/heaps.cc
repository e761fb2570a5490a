#include "formats/hdf5/heaps.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "core/settings.h"
#include "formats/hdf5/btree.h"
#include "storage/cache/chunk_cache.h"

namespace feedline::hdf5 {
namespace {

constexpr std::string_view kHeap = "heap";
// Of a collection, and of each object in it.
constexpr std::int64_t kHeapHeaderBytes = 16;
// The library lets a collection grow to this, unless one object alone is larger.
constexpr std::int64_t kUsualCollectionBytes = std::int64_t{64} << 10;

/// Where the objects of a collection lie.
class Collection final : public storage::Chunk {
 public:
  struct Place {
    std::int64_t index;
    Address address;
    std::int64_t size;
  };

  Collection(const File& file, Address address) {
    const storage::Source& source = file.source();
    source.require(address, kHeapHeaderBytes);
    const std::string head = source.peek(address, kHeapHeaderBytes);
    const Address end = address + file.cursor(head).skip(8).length();
    check(head.starts_with("GCOL") && end <= source.size(), kHeap, address);
    for (Address at = address + kHeapHeaderBytes; end - at >= kHeapHeaderBytes;) {
      const std::string bytes = source.peek(at, kHeapHeaderBytes);
      Cursor object = file.cursor(bytes);
      const Place place{object.u16(), at + kHeapHeaderBytes, object.skip(6).length()};
      if (place.index == 0) break;  // The rest is free.
      check(place.size >= 0 && place.size <= end - place.address && places_.size() <= UINT16_MAX,
            kHeap, address);
      places_.push_back(place);
      at = place.address + ((place.size + 7) / 8 * 8);
    }
    std::ranges::sort(places_, {}, &Place::index);
  }

  std::int64_t bytes() const override { return std::ssize(std::as_bytes(std::span(places_))); }
  const Place* find(std::int64_t index) const {
    const auto found = std::ranges::lower_bound(places_, index, {}, &Place::index);
    return found != places_.end() && found->index == index ? &*found : nullptr;
  }

 private:
  std::vector<Place> places_;
};

}  // namespace

FractalHeap::FractalHeap(FilePtr file, Address header) : file_(std::move(file)), header_(header) {
  const auto [address, length] = file_->widths();
  const std::size_t statistics = (10 * length) + (2 * address);
  const auto size = static_cast<std::int64_t>(22 + statistics + (2 * length) + address);
  if (const std::string start = file_->read_signed(header, 9, "FRHP");
      file_->cursor(start).skip(3).u16() != 0)
    fail<DataError>("a heap with filters is not supported");
  const std::string bytes = file_->read_checked(header, size, "FRHP");
  Cursor head = file_->cursor(bytes);
  const std::uint64_t largest_object = head.skip(6).number(4);
  columns_ = head.skip(statistics).u16();
  first_block_bytes_ = head.number(length);
  largest_direct_bytes_ = head.number(length);
  offset_bytes_ = (head.u16() + 7) / 8;
  root_ = head.skip(2).address();
  is_root_direct_ = head.u16() == 0;
  check(columns_ > 1 && std::has_single_bit(columns_) && std::has_single_bit(first_block_bytes_) &&
            first_block_bytes_ <= largest_direct_bytes_ && largest_direct_bytes_ <= INT32_MAX,
        kHeap, header);
  length_bytes_ = std::min(bytes_to_hold(largest_direct_bytes_ - 1), bytes_to_hold(largest_object));
}

Address FractalHeap::address_of(std::uint64_t offset) const {
  check(offset >> 60 == 0, kHeap, header_);
  const std::size_t width = file_->widths().address;
  Address block = root_;
  // An indirect block is a table. Its first two rows have the smallest blocks, and then they
  // double.
  for (bool is_direct = is_root_direct_; !is_direct;) {
    const std::uint64_t row = std::bit_width(offset / (columns_ * first_block_bytes_));
    const std::uint64_t block_bytes = first_block_bytes_ << (row > 0 ? row - 1 : 0);
    const std::uint64_t entry = (row * columns_) + (offset / block_bytes % columns_);
    file_->read_signed(block, 4, "FHIB");
    const std::string pointer =
        file_->read(block + static_cast<std::int64_t>(5 + offset_bytes_ + ((1 + entry) * width)),
                    static_cast<std::int64_t>(width));
    block = file_->cursor(pointer).address();
    offset %= block_bytes;
    is_direct = block_bytes <= largest_direct_bytes_;
  }
  check(block != kUndefined, kHeap, header_);
  return block + static_cast<std::int64_t>(offset);
}

std::optional<std::string> FractalHeap::find(std::string_view id) const {
  constexpr int kManaged = 0;
  constexpr int kTiny = 2;
  Cursor parts = file_->cursor(id);
  const int flags = parts.u8();
  if (flags >> 4 == kTiny) return std::string(parts.take((flags & 15) + 1));
  if (flags >> 4 != kManaged) return std::nullopt;
  const Address address = address_of(parts.number(offset_bytes_));
  return file_->read(address, static_cast<std::int64_t>(parts.number(length_bytes_)));
}

HeapReference HeapReference::parse(Cursor cell) { return {cell.u32(), cell.address(), cell.u32()}; }

std::string HeapReference::read(const File& file, std::size_t item_bytes) const {
  if (count == 0) return {};
  const auto size = static_cast<std::int64_t>(checked_sample_bytes(count, item_bytes));
  const auto objects = storage::ChunkCache::get(file.key("collection", collection),
                                                [&] { return Collection(file, collection); });
  const Collection::Place* place = objects->find(index);
  check(place != nullptr && place->size == size, kHeap, collection);
  return file.source().peek(place->address, size);
}

void HeapReference::plan(const File& file, std::size_t item_bytes, ReadPlan& reads) const {
  if (count == 0 || collection < 0) return;
  const storage::Source& source = file.source();
  if (const auto known =
          storage::ChunkCache::find<Collection>(file.key("collection", collection))) {
    if (const Collection::Place* place = known->find(index))
      source.plan(place->address, place->size, reads);
    return;
  }
  const std::int64_t alone =
      (count * static_cast<std::int64_t>(item_bytes)) + (4 * kHeapHeaderBytes);
  source.plan(collection,
              std::min(std::max(alone, kUsualCollectionBytes), source.size() - collection), reads);
}

}  // namespace feedline::hdf5

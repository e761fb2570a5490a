#include "formats/hdf5/element_arrays.h"

#include <algorithm>
#include <bit>

namespace feedline::hdf5 {
namespace {

constexpr std::string_view kChunkTable = "index of chunks";
constexpr std::int64_t kSumBytes = 4;
constexpr int kMostIndexBits = 48;

bool has_bit(Cursor bits, std::int64_t nth) {
  return (bits.skip(nth / 8).u8() & (0x80 >> (nth % 8))) != 0;
}

}  // namespace

std::int64_t ElementArray::count_pages(std::int64_t elements) const {
  return elements > page_elements_ ? ((elements - 1) / page_elements_) + 1 : 0;
}

std::string ElementArray::from_block(Address address, std::string_view signature,
                                     std::int64_t before, std::int64_t count,
                                     std::int64_t nth) const {
  const auto block = file_->read_cached(address, before + (count * element_bytes_), signature);
  return block->substr(before - signature.size() + (nth * element_bytes_), element_bytes_);
}

std::string ElementArray::from_pages(Address address, std::int64_t before, std::int64_t count,
                                     std::int64_t nth) const {
  const std::int64_t page = nth / page_elements_;
  return from_block(
      address + before + kSumBytes + (page * ((page_elements_ * element_bytes_) + kSumBytes)), "",
      0, std::min(page_elements_, count - (page * page_elements_)), nth % page_elements_);
}

FixedArray::FixedArray(FilePtr file, Address header) : ElementArray(std::move(file)) {
  const std::string bytes = file_->read_checked(
      header, 8 + static_cast<std::int64_t>(file_->widths().length) + address_bytes(), "FAHD");
  Cursor head = file_->cursor(bytes);
  element_bytes_ = head.skip(2).u8();
  const int page_bits = head.u8();
  count_ = head.length();
  block_ = head.address();
  check(element_bytes_ > 0 && page_bits <= kMostIndexBits && count_ >> kMostIndexBits == 0,
        kChunkTable, header);
  page_elements_ = std::int64_t{1} << page_bits;
}

std::string FixedArray::find(std::int64_t number) const {
  if (block_ == kUndefined) return {};
  check(number < count_, kChunkTable, block_);
  const std::int64_t pages = count_pages(count_);
  if (pages == 0) return from_block(block_, "FADB", prefix_bytes(), count_, number);
  const std::int64_t before = prefix_bytes() + ((pages + 7) / 8);
  const auto head = file_->read_cached(block_, before, "FADB");
  if (!has_bit(file_->cursor(*head).skip(prefix_bytes() - 4), number / page_elements_)) return {};
  return from_pages(block_, before, count_, number);
}

ExtensibleArray::ExtensibleArray(FilePtr file, Address header) : ElementArray(std::move(file)) {
  const std::size_t statistics = 6 * file_->widths().length;
  const std::string bytes = file_->read_checked(
      header, 12 + static_cast<std::int64_t>(statistics) + address_bytes(), "EAHD");
  Cursor head = file_->cursor(bytes);
  element_bytes_ = head.skip(2).u8();
  const int bits = head.u8();
  own_elements_ = head.u8();
  const unsigned smallest_block = head.u8();
  const unsigned fewest_pointers = head.u8();
  const int page_bits = head.u8();
  index_block_ = head.skip(statistics).address();
  smallest_block_ = smallest_block;
  near_tiers_ = 2 * std::countr_zero(fewest_pointers);
  near_blocks_ = 2 * (std::int64_t{fewest_pointers} - 1);
  tiers_ = 1 + bits - std::countr_zero(smallest_block);
  offset_bytes_ = (bits + 7) / 8;
  check(element_bytes_ > 0 && std::max(bits, page_bits) <= kMostIndexBits &&
            near_tiers_ <= tiers_ && std::has_single_bit(smallest_block) &&
            std::has_single_bit(fewest_pointers),
        kChunkTable, header);
  page_elements_ = std::int64_t{1} << page_bits;
}

ExtensibleArray::Tier ExtensibleArray::tier(int number) const {
  return {std::int64_t{1} << (number / 2), smallest_block_ << ((number + 1) / 2)};
}

std::string ExtensibleArray::find(std::int64_t number) const {
  if (index_block_ == kUndefined) return {};
  const std::int64_t pointers = near_blocks_ + tiers_ - near_tiers_;
  const auto index = file_->read_cached(
      index_block_,
      prefix_bytes() + (own_elements_ * element_bytes_) + (pointers * address_bytes()), "EAIB");
  Cursor rest = file_->cursor(*index).skip(prefix_bytes() - 4);
  if (number < own_elements_)
    return std::string(rest.skip(number * element_bytes_).take(element_bytes_));

  number -= own_elements_;
  const int level =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(number / smallest_block_) + 1)) -
      1;
  check(level < tiers_, kChunkTable, index_block_);
  const Tier own = tier(level);
  number -= ((std::int64_t{1} << level) - 1) * smallest_block_;
  const std::int64_t block = number / own.block_elements;
  const std::int64_t nth = number % own.block_elements;

  const bool is_near = level < near_tiers_;
  std::int64_t pointer = is_near ? block : near_blocks_ + level - near_tiers_;
  for (int earlier = 0; is_near && earlier < level; ++earlier) pointer += tier(earlier).blocks;
  Address address =
      rest.skip((own_elements_ * element_bytes_) + (pointer * address_bytes())).address();
  if (!is_near && address != kUndefined) address = block_in(address, own, block, nth);
  if (address == kUndefined) return {};
  const std::int64_t before = prefix_bytes() + offset_bytes_;
  return count_pages(own.block_elements) > 0
             ? from_pages(address, before, own.block_elements, nth)
             : from_block(address, "EADB", before, own.block_elements, nth);
}

Address ExtensibleArray::block_in(Address super_block, const Tier& own, std::int64_t block,
                                  std::int64_t nth) const {
  const std::int64_t pages = count_pages(own.block_elements);
  const std::int64_t before = prefix_bytes() + offset_bytes_;
  const std::int64_t bit_bytes = own.blocks * ((pages + 7) / 8);
  const auto bytes =
      file_->read_cached(super_block, before + bit_bytes + (own.blocks * address_bytes()), "EASB");
  Cursor rest = file_->cursor(*bytes).skip(before - 4);
  if (pages > 0 && !has_bit(rest, (block * pages) + (nth / page_elements_))) return kUndefined;
  return rest.skip(bit_bytes + (block * address_bytes())).address();
}

}  // namespace feedline::hdf5

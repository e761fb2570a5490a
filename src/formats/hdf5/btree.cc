#include "formats/hdf5/btree.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <unordered_set>

#include "storage/cache/chunk_cache.h"

namespace feedline::hdf5 {
namespace {

constexpr std::string_view kBTree = "B-tree";
// A node's signature, version, type and checksum.
constexpr std::uint64_t kNodeOverhead = 10;
constexpr std::size_t kDeepestBTree = 32;

/// How many of `count` sorted items come before the wanted one, or are it.
template <class Item>
std::int64_t count_up_to(std::int64_t count, const Item& item, const Compare& compare) {
  const auto numbers = std::views::iota(std::int64_t{0}, count);
  return std::ranges::partition_point(numbers,
                                      [&](std::int64_t nth) { return compare(item(nth)) <= 0; }) -
         numbers.begin();
}

}  // namespace

std::size_t bytes_to_hold(std::uint64_t limit) { return ((std::bit_width(limit | 1) - 1) / 8) + 1; }

class OldBTree::Node final : public storage::Chunk {
 public:
  Node(const File& file, Address address, std::size_t key_bytes)
      : widths_(file.widths()), key_bytes_(key_bytes) {
    const std::string head = file.read_signed(address, 8, "TREE");
    Cursor cursor = file.cursor(head);
    level = cursor.skip(1).u8();
    count = cursor.u16();
    entries_ = file.read(address + 8 + static_cast<std::int64_t>(2 * widths_.address),
                         count * static_cast<std::int64_t>(key_bytes + widths_.address));
  }

  std::int64_t bytes() const override { return std::ssize(entries_); }
  std::string_view key(std::int64_t nth) const { return entry(nth).take(key_bytes_); }
  Address child(std::int64_t nth) const { return entry(nth).skip(key_bytes_).address(); }

  int level;
  std::int64_t count;

 private:
  Cursor entry(std::int64_t nth) const {
    return Cursor(entries_, widths_).skip(nth * (key_bytes_ + widths_.address));
  }

  Widths widths_;
  std::size_t key_bytes_;
  std::string entries_;
};

std::shared_ptr<const OldBTree::Node> OldBTree::node(Address address,
                                                     std::optional<int> level) const {
  auto found =
      storage::ChunkCache::get(Hash().add(file_->key("node", address)).add(key_bytes_).value(),
                               [&] { return Node(*file_, address, key_bytes_); });
  check(found->level == level.value_or(found->level), kBTree, address);
  return found;
}

std::optional<OldBTree::Entry> OldBTree::find(const Compare& compare) const {
  for (auto own = node(root_, std::nullopt);;) {
    const std::int64_t nth =
        count_up_to(own->count, [&](auto i) { return own->key(i); }, compare) - 1;
    if (nth < 0 || (own->level == 0 && compare(own->key(nth)) != 0)) return std::nullopt;
    if (own->level == 0) return Entry{std::string(own->key(nth)), own->child(nth)};
    own = node(own->child(nth), own->level - 1);
  }
}

std::vector<Address> OldBTree::children() const {
  std::vector<Address> row = {root_};
  std::unordered_set<Address> seen;
  for (int level = node(root_, std::nullopt)->level; level >= 0; --level) {
    for (const Address address : std::exchange(row, {})) {
      const auto own = node(address, level);
      for (std::int64_t nth = 0; nth < own->count; ++nth) {
        row.push_back(own->child(nth));
        check(seen.insert(row.back()).second, kBTree, address);
      }
    }
  }
  return row;
}

BTree::BTree(FilePtr file, Address header) : file_(std::move(file)) {
  const Widths& widths = file_->widths();
  const std::string bytes = file_->read_checked(
      header, static_cast<std::int64_t>(18 + widths.address + widths.length), "BTHD");
  Cursor head = file_->cursor(bytes);
  const std::uint64_t node_bytes = head.skip(2).number(4);
  record_bytes_ = head.u16();
  root_.depth = head.u16();
  root_.address = head.skip(2).address();
  root_.records = head.u16();
  check(record_bytes_ > 0 && node_bytes >= 64 && root_.depth <= kDeepestBTree, kBTree, header);

  // The width of each count follows from the most records that could lie below it.
  std::uint64_t most_below = (node_bytes - kNodeOverhead) / record_bytes_;
  count_bytes_ = bytes_to_hold(most_below);
  for (std::size_t depth = 1; depth <= root_.depth; ++depth) {
    const std::size_t pointer =
        widths.address + count_bytes_ + (depth > 1 ? bytes_to_hold(most_below) : 0);
    const std::uint64_t most = (node_bytes - kNodeOverhead - pointer) / (record_bytes_ + pointer);
    most_below = ((most + 1) * most_below) + most;
    pointer_bytes_.push_back(pointer);
  }
}

std::shared_ptr<const std::string> BTree::node(const Pointer& pointer) const {
  const std::size_t size = 6 + (pointer.records * record_bytes_) +
                           ((pointer.records + 1) * pointer_bytes_[pointer.depth]);
  return file_->read_cached(pointer.address, static_cast<std::int64_t>(size),
                            pointer.depth > 0 ? "BTIN" : "BTLF");
}

std::string_view BTree::record(std::string_view node, std::int64_t nth) const {
  return node.substr(2 + (nth * record_bytes_), record_bytes_);
}

BTree::Pointer BTree::child(std::string_view node, const Pointer& parent, std::int64_t nth) const {
  Cursor pointer = file_->cursor(node).skip(2 + (parent.records * record_bytes_) +
                                            (nth * pointer_bytes_[parent.depth]));
  return {pointer.address(), static_cast<std::int64_t>(pointer.number(count_bytes_)),
          parent.depth - 1};
}

std::optional<std::string> BTree::find(const Compare& compare) const {
  if (root_.address == kUndefined) return std::nullopt;
  for (Pointer pointer = root_;;) {
    const auto own = node(pointer);
    const std::int64_t nth =
        count_up_to(pointer.records, [&](auto i) { return record(*own, i); }, compare);
    if (nth > 0 && compare(record(*own, nth - 1)) == 0) return std::string(record(*own, nth - 1));
    if (pointer.depth == 0) return std::nullopt;
    pointer = child(*own, pointer, nth);
  }
}

std::vector<std::string> BTree::records() const {
  std::vector<std::string> all;
  std::vector<Pointer> waiting(root_.address != kUndefined ? 1 : 0, root_);
  std::unordered_set<Address> seen;
  while (!waiting.empty()) {
    const Pointer pointer = waiting.back();
    waiting.pop_back();
    check(seen.insert(pointer.address).second, kBTree, pointer.address);
    const auto own = node(pointer);
    for (std::int64_t nth = 0; nth < pointer.records; ++nth) all.emplace_back(record(*own, nth));
    for (std::int64_t nth = 0; pointer.depth > 0 && nth <= pointer.records; ++nth)
      waiting.push_back(child(*own, pointer, nth));
  }
  return all;
}

}  // namespace feedline::hdf5

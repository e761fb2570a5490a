#include "containers/lmdb.h"

#include <array>
#include <bit>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"

// The layout of a 64-bit, little-endian writer.

namespace feedline::storage {
namespace {

constexpr std::uint32_t kMagic = 0xBEEFC0DE;
constexpr std::size_t kNodeHeaderBytes = 8;
constexpr std::int64_t kMetaBytes = 136;
constexpr std::int64_t kNoPage = -1;
constexpr int kDeepest = 32;

constexpr std::uint16_t kBranchPage = 1;
constexpr std::uint16_t kLeafPage = 2;
constexpr std::uint16_t kValueOnOwnPages = 1;
constexpr std::uint16_t kDatabaseOrDuplicates = 2 | 4;
constexpr std::uint16_t kEncrypted = 0x2000;

/// What differs between LMDB's releases.
struct PageLayout {
  std::uint32_t version;
  std::size_t header_bytes;
  /// What the offsets in a page count from.
  std::size_t base;
  bool pads_odd_keys;
};

/// Of 0.9, and of 1.0, which adds the transaction's number to each page's header.
constexpr auto kPageLayouts = std::to_array<PageLayout>({{1, 16, 0, false}, {3, 24, 24, true}});

const PageLayout* find_page_layout(std::string_view head) {
  for (const PageLayout& layout : kPageLayouts) {
    if (head.size() >= layout.header_bytes + 4 &&
        load<std::uint32_t>(head, layout.header_bytes) == kMagic)
      return &layout;
  }
  return nullptr;
}

struct Meta {
  std::int64_t page_bytes;
  std::int64_t entries;
  std::int64_t root;
  std::uint64_t transaction;
};

Meta read_meta(const Source& file, std::int64_t page, const PageLayout& layout) {
  const std::int64_t offset = page + static_cast<std::int64_t>(layout.header_bytes);
  file.require(offset, kMetaBytes);
  const std::string meta = file.peek(offset, kMetaBytes);
  const auto page_bytes = load<std::uint32_t>(meta, 24);
  if (load<std::uint32_t>(meta) != kMagic || load<std::uint32_t>(meta, 4) != layout.version ||
      !std::has_single_bit(page_bytes) || page_bytes < 512 || page_bytes > 65536) {
    fail<DataError>("the meta page at byte {} is damaged, or of another version of LMDB", page);
  }
  if ((load<std::uint16_t>(meta, 28) & kEncrypted) != 0) fail<DataError>("it is encrypted");
  return {page_bytes, load<std::int64_t>(meta, 104), load<std::int64_t>(meta, 112),
          load<std::uint64_t>(meta, 128)};
}

class Walk {
 public:
  Walk(const Source& file, const PageLayout& layout, std::int64_t page_bytes,
       const std::function<bool(const LmdbEntry&)>& visit)
      : file_(file),
        layout_(layout),
        page_bytes_(page_bytes),
        visit_(visit),
        seen_(file.size() / page_bytes) {}

  /// False once the visitor has had enough.
  bool through(std::int64_t number, int depth) {
    if (number < 0 || number >= std::ssize(seen_) || seen_[number] || depth > kDeepest)
      return lose(file_.size());
    seen_[number] = true;
    const std::int64_t start = number * page_bytes_;
    const std::string page = file_.peek(start, page_bytes_);
    const auto kind = load<std::uint16_t>(page, layout_.header_bytes - 6);
    const std::size_t table_end =
        layout_.base + load<std::uint16_t>(page, layout_.header_bytes - 4);
    if (load<std::int64_t>(page) != number || (kind != kBranchPage && kind != kLeafPage) ||
        table_end > page.size())
      return lose(start);

    for (std::size_t slot = layout_.header_bytes; slot + 2 <= table_end; slot += 2) {
      const std::size_t node = layout_.base + load<std::uint16_t>(page, slot);
      const bool fits = node >= table_end && node + kNodeHeaderBytes <= page.size();
      const bool go_on = !fits ? lose(start)
                         : kind == kLeafPage
                             ? visit_node(page, start, node)
                             : through(load<std::int64_t>(page, node) & 0xFFFFFFFFFFFF, depth + 1);
      if (!go_on) return false;
    }
    return true;
  }

  /// Notes a loss if the tree had other than `entries`, and no damage has explained that.
  void expect(std::int64_t entries) {
    if (found_ != entries && !lost_any_) lose(0);
  }

 private:
  bool visit_node(std::string_view page, std::int64_t start, std::size_t node) {
    const auto flags = load<std::uint16_t>(page, node + 4);
    if ((flags & kDatabaseOrDuplicates) != 0)
      fail<DataError>("named databases and duplicate keys are not supported");
    const std::int64_t key = static_cast<std::int64_t>(node + kNodeHeaderBytes);
    const std::int64_t key_size = load<std::uint16_t>(page, node + 6);
    const std::int64_t value = key + key_size + (layout_.pads_odd_keys ? key_size % 2 : 0);
    LmdbEntry entry{start + key, key_size, start + value, load<std::uint32_t>(page, node)};
    const bool is_apart = (flags & kValueOnOwnPages) != 0;
    if (value + (is_apart ? 8 : entry.value_size) > page_bytes_) return lose(start);
    if (is_apart) {
      const auto first_page = load<std::uint64_t>(page, value);
      if (first_page >= seen_.size()) return lose(start);
      entry.value_offset =
          static_cast<std::int64_t>((first_page * page_bytes_) + layout_.header_bytes);
    }
    ++found_;
    return visit_(entry);
  }

  bool lose(std::int64_t offset) {
    lost_any_ = true;
    return visit_({offset, -1, 0, 0});
  }

  const Source& file_;
  PageLayout layout_;
  std::int64_t page_bytes_;
  const std::function<bool(const LmdbEntry&)>& visit_;
  std::vector<bool> seen_;
  std::int64_t found_ = 0;
  bool lost_any_ = false;
};

}  // namespace

bool is_lmdb(std::string_view head) { return find_page_layout(head) != nullptr; }

void walk_lmdb(const Source& file, const std::function<bool(const LmdbEntry&)>& visit) {
  const PageLayout* layout = find_page_layout(file.peek(0, kMetaBytes));
  if (layout == nullptr) fail<DataError>("not an LMDB");
  const Meta first = read_meta(file, 0, *layout);
  const Meta second = read_meta(file, first.page_bytes, *layout);
  const Meta& meta = second.transaction > first.transaction ? second : first;
  Walk walk(file, *layout, first.page_bytes, visit);
  if (meta.root == kNoPage || walk.through(meta.root, 0)) walk.expect(meta.entries);
}

}  // namespace feedline::storage

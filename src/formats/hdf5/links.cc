#include "formats/hdf5/links.h"

#include <algorithm>

#include "formats/hdf5/btree.h"
#include "formats/hdf5/heaps.h"

namespace feedline::hdf5 {
namespace {

constexpr int kHardLink = 0;
constexpr int kSoftLink = 1;
constexpr int kExternalLink = 64;
constexpr std::size_t kLongestName = 4096;

Link parse_link(Cursor body) {
  constexpr int kHasOrder = 0x04;
  constexpr int kHasType = 0x08;
  constexpr int kHasEncoding = 0x10;
  if (body.u8() != 1) fail<DataError>("a link is damaged");
  const int flags = body.u8();
  const int type = (flags & kHasType) != 0 ? body.u8() : kHardLink;
  body.skip(((flags & kHasOrder) != 0 ? 8 : 0) + ((flags & kHasEncoding) != 0 ? 1 : 0));
  Link link{std::string(body.take(body.number(1 << (flags & 3))))};
  if (type == kHardLink) {
    link.address = body.address();
  } else if (type == kSoftLink) {
    link.path = body.take(body.u16());
  } else if (type == kExternalLink) {
    link.file = body.skip(3).name();
    link.path = body.name();
  } else {
    fail<DataError>("'{:.200}' is a link of the type {}, which is not supported", link.name, type);
  }
  return link;
}

/// The links that a header has no room for.
void add_dense_links(const FilePtr& file, Cursor info, std::vector<Link>& links) {
  const bool has_order = (info.skip(1).u8() & 1) != 0;
  const Address header = info.skip(has_order ? 8 : 0).address();
  if (header == kUndefined) return;
  const FractalHeap heap(file, header);
  for (const std::string& record : BTree(file, info.address()).records()) {
    const std::optional<std::string> message = heap.find(file->cursor(record).skip(4).rest());
    if (!message) fail<DataError>("a link is longer than is supported");
    links.push_back(parse_link(file->cursor(*message)));
  }
}

std::string read_local_heap(const File& file, Address address) {
  const auto [width, length] = file.widths();
  const std::string bytes =
      file.read_signed(address, static_cast<std::int64_t>(8 + (2 * length) + width), "HEAP");
  Cursor head = file.cursor(bytes);
  const std::int64_t size = head.skip(4).length();
  return file.read(head.skip(length).address(), size);
}

/// The oldest form of a group, which h5py still writes by default.
void add_symbols(const FilePtr& file, Cursor table, std::vector<Link>& links) {
  constexpr int kCachesSoftLink = 2;
  const auto [width, length] = file->widths();
  const OldBTree tree(file, table.address(), length);
  const std::string names = read_local_heap(*file, table.address());
  std::size_t room =
      2 * names.size();  // Texts that overlap could add up to far more than the file.
  const auto text_at = [&](std::uint64_t offset) {
    const std::string_view text = file->cursor(names).skip(offset).name();
    if (text.size() >= room) fail<DataError>("the names of a group are damaged");
    room -= text.size() + 1;
    return std::string(text);
  };
  for (const Address node : tree.children()) {
    const std::string head = file->read_signed(node, 8, "SNOD");
    const std::int64_t count = file->cursor(head).skip(2).u16();
    const std::string bytes =
        file->read(node + 8, count * static_cast<std::int64_t>(length + width + 24));
    for (Cursor entry = file->cursor(bytes); !entry.rest().empty(); entry.skip(12)) {
      Link link{text_at(entry.number(length)), entry.address()};
      const bool is_soft = entry.u32() == kCachesSoftLink;
      const std::int64_t target = entry.skip(4).u32();
      links.push_back(is_soft ? Link{link.name, kUndefined, text_at(target)} : std::move(link));
    }
  }
}

}  // namespace

bool is_group(const Object& object) {
  return object.has(MessageType::symbol_table) || object.has(MessageType::link_info);
}

std::vector<Link> read_links(const Object& group) {
  const FilePtr& file = group.file();
  std::vector<Link> links;
  for (const std::string_view body : group.all(MessageType::link))
    links.push_back(parse_link(file->cursor(body)));
  if (const auto info = group.find(MessageType::link_info))
    add_dense_links(file, file->cursor(*info), links);
  if (const auto table = group.find(MessageType::symbol_table))
    add_symbols(file, file->cursor(*table), links);
  for (const Link& link : links) {
    const bool leads_somewhere = link.address != kUndefined || !link.path.empty();
    check(leads_somewhere && !link.name.empty() && link.name.size() <= kLongestName, "group",
          group.address());
  }
  std::ranges::sort(links, {}, &Link::name);
  return links;
}

}  // namespace feedline::hdf5

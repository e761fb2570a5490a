#include "formats/hdf5/object.h"

#include <algorithm>

namespace feedline::hdf5 {
namespace {

constexpr std::string_view kObjectHeader = "object header";
constexpr int kTracksCreationOrder = 0x04;
constexpr int kHasAttributeLimits = 0x10;
constexpr int kHasTimes = 0x20;
constexpr int kIsShared = 0x02;
constexpr int kSharedInObject = 2;

}  // namespace

Object::Object(FilePtr file, Address address) : file_(std::move(file)), address_(address) {
  add_messages(read_first_block());
  std::int64_t total = 0;
  for (std::size_t next = 0; next < messages_.size(); ++next) {
    if (messages_[next].type != MessageType::continuation) continue;
    Cursor body = file_->cursor(messages_[next].body);
    const Address block = body.address();
    const std::int64_t size = body.length();
    // Blocks that lead in a circle would add up to more than the file.
    total += size;
    check(size > 0 && total <= std::min<std::int64_t>(file_->source().size(), 1 << 26),
          kObjectHeader, address);
    add_messages(is_version_2_ ? file_->read_checked(block, size - 4, "OCHK")
                               : file_->read(block, size));
  }
}

std::string Object::read_first_block() {
  const std::string prefix = file_->peek(address_, 40);
  Cursor head = file_->cursor(prefix);
  is_version_2_ = prefix.starts_with("OHDR");
  if (!is_version_2_) {
    check(head.u8() == 1, kObjectHeader, address_);
    return file_->read(address_ + 16, head.skip(7).u32());
  }
  check(head.skip(4).u8() == 2, kObjectHeader, address_);
  const int flags = head.u8();
  has_creation_orders_ = (flags & kTracksCreationOrder) != 0;
  head.skip(((flags & kHasTimes) != 0 ? 16 : 0) + ((flags & kHasAttributeLimits) != 0 ? 4 : 0));
  const std::uint64_t size = head.number(1 << (flags & 3));
  check(size <= INT32_MAX, kObjectHeader, address_);
  const std::size_t begin = prefix.size() - head.rest().size();
  return file_->read_checked(address_, static_cast<std::int64_t>(begin + size), "").substr(begin);
}

void Object::add_messages(std::string_view block) {
  const std::size_t spare = !is_version_2_ ? 3 : has_creation_orders_ ? 2 : 0;
  const std::size_t type_bytes = is_version_2_ ? 1 : 2;
  for (Cursor rest = file_->cursor(block); rest.rest().size() >= type_bytes + 3 + spare;) {
    const std::uint64_t type = rest.number(type_bytes);
    const int size = rest.u16();
    const int flags = rest.u8();
    const std::string_view body = rest.skip(spare).take(size);
    if (type != 0)
      messages_.push_back(
          {static_cast<MessageType>(type), (flags & kIsShared) != 0, std::string(body)});
  }
}

bool Object::has(MessageType type) const {
  return std::ranges::count(messages_, type, &Message::type) > 0;
}

std::optional<std::string> Object::find(MessageType type) const {
  const auto found = std::ranges::find(messages_, type, &Message::type);
  if (found == messages_.end()) return std::nullopt;
  if (!found->is_shared) return found->body;
  Cursor body = file_->cursor(found->body);
  const int version = body.u8();
  if (body.u8() != kSharedInObject && version >= 3)
    fail<DataError>("a table of shared messages is not supported");
  if (version == 1) body.skip(6 + file_->widths().length);
  const Object holder(file_, body.address());
  const std::vector<std::string_view> held = holder.all(type);
  check(!held.empty(), kObjectHeader, holder.address());
  return std::string(held[0]);
}

std::string Object::get(MessageType type) const {
  std::optional<std::string> found = find(type);
  check(found.has_value(), kObjectHeader, address_);
  return std::move(found).value_or("");
}

std::vector<std::string_view> Object::all(MessageType type) const {
  std::vector<std::string_view> bodies;
  for (const Message& message : messages_) {
    if (message.type == type && !message.is_shared) bodies.push_back(message.body);
  }
  return bodies;
}

}  // namespace feedline::hdf5

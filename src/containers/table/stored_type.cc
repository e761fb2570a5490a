#include "containers/table/stored_type.h"

#include <array>

#include "core/bytes.h"
#include "storage/cache/cache.h"

namespace feedline::table {
namespace {

/// Followed by the name, and then by the children.
struct StoredType {
  std::int64_t name_bytes;
  std::int64_t children;
  std::int64_t length;
  Kind kind;
  DType dtype;
  Nulls nulls;
  bool is_ragged;
  std::uint32_t unused = 0;
};

void store_type(const Type& type, storage::CacheWriter& writer) {
  const std::array stored = {StoredType{std::ssize(type.name), std::ssize(type.children),
                                        type.length, type.kind, type.dtype, type.nulls,
                                        type.is_ragged == true}};
  writer.append(std::as_bytes(std::span(stored)));
  writer.append(as_bytes(type.name));
  for (const Type& child : type.children) store_type(child, writer);
}

Type load_type(std::string_view& bytes) {
  const auto stored = load<StoredType>(bytes);
  Type type{.name = std::string(bytes.substr(sizeof stored, stored.name_bytes)),
            .kind = stored.kind,
            .dtype = stored.dtype,
            .nulls = stored.nulls,
            .length = stored.length,
            .is_ragged = stored.is_ragged};
  bytes.remove_prefix(sizeof stored + stored.name_bytes);
  for (std::int64_t i = 0; i < stored.children; ++i) type.children.push_back(load_type(bytes));
  return type;
}

}  // namespace

Type cached_type(const storage::Source& text, std::string_view kind,
                 const std::function<Type()>& scan) {
  const auto entry =
      storage::cached(text.identity().add("type").add(kind).value(),
                      [&](storage::CacheWriter& writer) { store_type(scan(), writer); });
  std::string bytes(entry ? entry->size() : 0, '\0');
  if (!entry || !entry->read(0, std::as_writable_bytes(std::span(bytes)))) return scan();
  std::string_view rest = bytes;
  return load_type(rest);
}

}  // namespace feedline::table

#include "containers/table/type_observer.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/hash.h"

namespace feedline::table {
namespace {

// An inner object with more keys than this is a map, and no struct.
constexpr std::size_t kMostMembers = 256;

void make_mixed(Type& type) {
  type.kind = Kind::json;
  type.children.clear();
}

}  // namespace

Type* TypeObserver::next(std::int64_t count) {
  if (levels_.empty()) return &type_;
  Level& level = levels_.back();
  level.count += count;
  return level.type != nullptr ? &level.type->children[level.is_object ? level.member : 0]
                               : nullptr;
}

Type* TypeObserver::next_of(Kind kind, std::int64_t count) {
  Type* type = next(count);
  is_new_ = type != nullptr && type->kind == Kind::null;
  if (type == nullptr) return nullptr;
  if (is_new_) type->kind = kind;
  if (type->kind != kind) make_mixed(*type);
  return type->kind == kind ? type : nullptr;
}

void TypeObserver::null() {
  if (Type* type = next()) type->nulls = Nulls::present;
}

void TypeObserver::numbers(DType dtype, std::string_view elements) {
  const auto count = static_cast<std::int64_t>(elements.size() / item_size(dtype));
  Type* type = next_of(Kind::number, count);
  if (type == nullptr) return;
  const std::optional<DType> common = is_new_ ? dtype : promoted(type->dtype, dtype);
  if (!common) return make_mixed(*type);
  type->dtype = *common;
}

void TypeObserver::text(std::string_view utf8) {
  const bool is_key = !levels_.empty() && levels_.back().is_object && levels_.back().count % 2 == 0;
  is_key ? take_key(levels_.back(), utf8) : add_scalar(Kind::text);
}

void TypeObserver::take_key(Level& object, std::string_view key) {
  ++object.count;
  if (object.type == nullptr) return;
  std::vector<Type>& members = object.type->children;
  // Most rows have their keys in one order.
  if (++object.member >= members.size() || members[object.member].name != key)
    object.member = std::ranges::find(members, key, &Type::name) - members.begin();
  if (object.member == members.size()) {
    if (members.size() == kMostColumns)
      fail<DataError>("the rows have more than the limit of {} different keys", kMostColumns);
    if (members.size() == kMostMembers && levels_.size() > 1)
      return make_mixed(*std::exchange(object.type, nullptr));
    members.push_back(
        {.name = std::string(key), .nulls = object.is_first ? Nulls::none : Nulls::present});
  }
  members[object.member].id = object.number;
}

void TypeObserver::begin_list() {
  Type* type = next_of(Kind::list);
  if (is_new_) {
    type->children.resize(1);
    type->is_ragged = false;
  }
  levels_.push_back({type, false, is_new_});
}

void TypeObserver::end_list() {
  const Level ended = levels_.back();
  levels_.pop_back();
  if (ended.type == nullptr) return;
  ended.type->length =
      ended.is_first || ended.type->length == ended.count ? ended.count : kVariable;
  if (levels_.empty() || levels_.back().is_object) return;

  Level& outer = levels_.back();
  const std::uint64_t shape = Hash().add(ended.count).add(ended.element_shape.value_or(0)).value();
  if (outer.element_shape.value_or(shape) != shape) outer.type->is_ragged = true;
  outer.element_shape = shape;
}

void TypeObserver::begin_object() {
  Type* type = next_of(Kind::record);
  levels_.push_back({type, true, is_new_, ++objects_});
}

void TypeObserver::end_object() {
  const Level ended = levels_.back();
  levels_.pop_back();
  if (ended.type == nullptr) return;
  for (Type& member : ended.type->children) {
    if (member.id != ended.number) member.nulls = Nulls::present;
  }
}

}  // namespace feedline::table

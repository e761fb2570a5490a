#include "containers/table/type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace feedline::table {
namespace {

bool is_unsigned(DType dtype) { return dtype >= DType::uint8 && dtype <= DType::uint64; }

std::string_view kind_name(const Type& type) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"null", "", "text", "bytes", "JSON", "JSON", "a file", "a list", "a struct", "a map", ""});
  return type.kind == Kind::number ? to_string(type.dtype)
                                   : kNames[static_cast<std::size_t>(type.kind)];
}

const Type* find_unreadable(const Type& type) {
  if (type.kind == Kind::unreadable) return &type;
  for (const Type& child : type.children) {
    if (const Type* found = find_unreadable(child)) return found;
  }
  return nullptr;
}

void widen_members(Type& record, const Type& later, Kind on_conflict) {
  std::unordered_map<std::string_view, const Type*> unmatched;
  for (const Type& member : later.children) unmatched[member.name] = &member;
  for (Type& member : record.children) {
    const auto found = unmatched.extract(member.name);
    widen(member, found ? *found.mapped() : Type{.nulls = Nulls::present}, on_conflict);
  }
  for (const Type& member : later.children) {
    if (unmatched.contains(member.name))
      record.children.emplace_back(member).nulls = Nulls::present;
  }
}

}  // namespace

const Type* Type::member(std::string_view member_name) const {
  const auto found = std::ranges::find(children, member_name, &Type::name);
  return found != children.end() ? &*found : nullptr;
}

void Type::refuse(std::string why) {
  kind = Kind::unreadable;
  refusal = std::move(why);
}

void Type::refuse_if_any_part_is() {
  if (const Type* part = find_unreadable(*this)) refuse(part->refusal);
}

std::optional<DType> promoted(DType a, DType b) {
  if (a == b) return a;
  if (a == DType::boolean || b == DType::boolean) return std::nullopt;
  if (is_float(a) || is_float(b)) return DType::float64;
  if (is_unsigned(a) == is_unsigned(b)) return std::max(a, b);
  return std::max(a, b) == DType::uint64 ? DType::uint64 : DType::int64;
}

void widen(Type& type, const Type& later, Kind on_conflict) {
  if (type.kind != Kind::number && later.nulls == Nulls::present) type.nulls = Nulls::present;
  if (later.kind == Kind::null || type.kind == Kind::unreadable) return;
  if (type.kind == Kind::null) {
    const Type earlier = std::exchange(type, later);
    type.name = earlier.name;
    type.nulls = std::max(earlier.nulls, later.nulls);
    return;
  }
  if (later.kind == Kind::unreadable) return type.refuse(later.refusal);

  const std::optional<DType> dtype = promoted(type.dtype, later.dtype);
  if (type.kind != later.kind || !dtype) {
    type.refuse(
        fmt::format("it is {} in one file and {} in another", kind_name(type), kind_name(later)));
    type.kind = on_conflict;
    return type.children.clear();
  }
  if (type.unit != later.unit) return type.refuse("its files differ in the unit of time");
  if (type.classes != later.classes) return type.refuse("its files differ in the names of classes");
  type.dtype = *dtype;
  if (type.length != later.length) type.length = kVariable;
  if (later.is_ragged == true) type.is_ragged = true;
  if (type.kind != Kind::list && type.kind != Kind::map)
    return widen_members(type, later, on_conflict);
  widen(type.children[0], later.children[0], on_conflict);
  type.refuse_if_any_part_is();
}

double decimal_value(std::string_view digits, std::int64_t scale) {
  const bool is_negative = !digits.empty() && static_cast<unsigned char>(digits[0]) >= 0x80;
  long double size = 0;
  for (const char digit : digits)
    size = (size * 256) + static_cast<unsigned char>(is_negative ? ~digit : digit);
  if (is_negative) size = -(size + 1);
  // Where both are exact as doubles, one division rounds correctly.
  if (std::abs(size) <= 0x1p53L && scale >= 0 && scale <= 22)
    return static_cast<double>(size) / std::pow(10.0, scale);
  return static_cast<double>(size / std::pow(10.0L, scale));
}

void rename_repeats(std::vector<std::string*> names) {
  std::unordered_map<std::string, int> repeats;
  std::erase_if(names, [&](const std::string* name) { return repeats.try_emplace(*name).second; });
  for (std::string* name : names) {
    std::string numbered;
    do {
      numbered = fmt::format("{}.{}", *name, ++repeats[*name]);
    } while (!repeats.try_emplace(numbered).second);
    *name = std::move(numbered);
  }
}

void rename_repeats(Type& record) {
  std::vector<std::string*> names;
  names.reserve(record.children.size());
  for (Type& member : record.children) names.push_back(&member.name);
  rename_repeats(std::move(names));
}

}  // namespace feedline::table

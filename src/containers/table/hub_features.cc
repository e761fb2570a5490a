#include "containers/table/hub_features.h"

#include <feedline/error.h>

#include <algorithm>

#include "containers/layout/listings.h"

namespace feedline::table {
namespace {

void apply_feature(const Value& feature, Type& type);

void apply_to_members(const Value& features, Type& record, bool are_lists) {
  for (Type& member : record.children) {
    const Value& feature = member_of(features, member.name);
    apply_feature(are_lists ? Value(Value::List{feature}) : feature, member);
  }
}

void apply_length(const Value& length, Type& list) {
  if (length.is<std::int64_t>() && length.integer() >= 0) list.length = length.integer();
}

void apply_list(const Value& element, const Value& length, Type& type) {
  // Before version 4, a sequence of structs was stored as a struct of lists.
  if (type.kind == Kind::record) return apply_to_members(element, type, true);
  if (type.kind != Kind::list) return;
  apply_length(length, type);
  apply_feature(element, type.children[0]);
}

void apply_shape(std::span<const Value> extents, Type& type) {
  if (extents.empty() || type.kind != Kind::list) return;
  type.is_ragged = false;
  apply_length(extents[0], type);
  apply_shape(extents.subspan(1), type.children[0]);
}

bool can_be_file(const Type& type) {
  const auto is_part = [](const Type& member) {
    return member.kind == Kind::null || (member.name == "bytes" && member.kind == Kind::binary) ||
           (member.name == "path" && member.kind == Kind::text);
  };
  return type.kind == Kind::text ||
         (type.kind == Kind::record && std::ranges::all_of(type.children, is_part));
}

void apply_feature(const Value& feature, Type& type) {
  if (feature.is<Value::List>() && feature.list().size() == 1)
    return apply_list(feature.list()[0], {}, type);
  const Value& tag = member_of(feature, "_type");
  if (!tag.is<std::string>()) {
    if (type.kind == Kind::record) apply_to_members(feature, type, false);
    return;
  }
  const std::string& kind = tag.string();
  const Value& names = member_of(feature, "names");
  const Value& shape = member_of(feature, "shape");
  if (is_among(kind, {"List", "LargeList", "Sequence"})) {
    apply_list(member_of(feature, "feature"), member_of(feature, "length"), type);
  } else if (is_among(kind, {"Image", "Audio", "Video", "Pdf", "Nifti"}) && can_be_file(type)) {
    type.kind = Kind::file;
  } else if (kind == "Json" && type.kind == Kind::text) {
    type.kind = Kind::json_text;
  } else if (kind == "ClassLabel" && type.kind == Kind::number && names.is<Value::List>()) {
    type.dtype = DType::int64;
    type.classes.clear();
    for (const Value& name : names.list())
      type.classes.push_back(name.is<std::string>() ? name.string() : to_json(name));
  } else if (kind.starts_with("Array") && shape.is<Value::List>()) {
    apply_shape(shape.list(), type);
  }
}

}  // namespace

void apply_hub_features(const Value& features, Type& table) {
  apply_to_members(features, table, false);
}

Value parse_hub_features(std::string_view json) try {
  if (json.empty()) return {};
  const Value document = parse_json(json);
  return member_of(member_of(document, "info"), "features");
} catch (const OptionError& error) {
  throw DataError(std::string("its Hugging Face features are damaged: ") + error.what());
}

const Value& member_of(const Value& value, std::string_view key) {
  static const Value none;
  const auto found = value.is<Value::Map>() ? value.map().find(key) : std::nullopt;
  return found ? value.map().at(*found).value : none;
}

}  // namespace feedline::table

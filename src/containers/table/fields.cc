#include "containers/table/fields.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "containers/features.h"
#include "core/classes.h"
#include "core/error.h"

namespace feedline::table {
namespace {

constexpr std::int64_t kRowsForRaggedness = 1000;

void add_fields(const Type& record, const Field& outer, std::vector<Field>& fields) {
  for (const Type& member : record.children) {
    Field field{outer.path.empty() ? member.name : outer.name + '.' + member.name, outer.path, {}};
    field.path.push_back(member.name);
    field.type.nulls = std::max(member.nulls, outer.type.nulls);
    if (member.kind == Kind::record && !member.children.empty()) {
      add_fields(member, field, fields);
      continue;
    }
    const Nulls nulls = std::exchange(field.type, member).nulls;
    field.type.nulls = nulls;
    fields.push_back(std::move(field));
  }
}

std::vector<std::string> names_of(const std::vector<Field>& fields) {
  std::vector<std::string> names(fields.size());
  std::ranges::transform(fields, names.begin(), &Field::name);
  return names;
}

Field& find_field(std::vector<Field>& fields, const std::string& name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) detail::throw_unknown_name("column", name, names_of(fields));
  return *found;
}

/// A struct's name stands for all of its members.
std::vector<Field> only_chosen(const std::vector<Field>& all,
                               const std::vector<std::string>& names) {
  std::unordered_map<std::string_view, std::vector<std::size_t>> by_name;
  for (std::size_t position = 0; position < all.size(); ++position) {
    by_name[all[position].name].push_back(position);
    by_name[all[position].path[0]].push_back(position);
  }
  std::vector<Field> chosen;
  std::vector<bool> is_chosen(all.size());
  for (const std::string& name : names) {
    if (!by_name.contains(name)) detail::throw_unknown_name("column", name, names_of(all));
    for (const std::size_t position : by_name[name]) {
      if (!is_chosen[position]) chosen.push_back(all[position]);
      is_chosen[position] = true;
    }
  }
  return chosen;
}

template <class SomeType>
SomeType& innermost(SomeType& type) {
  return type.kind == Kind::list ? innermost(type.children[0]) : type;
}

std::size_t rank_of(const Type& type) {
  return type.kind == Kind::list ? 1 + rank_of(type.children[0]) : 0;
}

/// Whether `test` holds for the type, or for that of any list's elements within it.
template <class Test>
bool at_any_level(const Type& type, const Test& test) {
  return test(type) || (type.kind == Kind::list && at_any_level(type.children[0], test));
}

/// Whether a null at this level changes the feature.
bool minds_nulls(const Type& level, bool is_outermost) {
  if (level.kind == Kind::number) return !is_float(level.dtype);
  return !is_outermost || (level.kind == Kind::list && level.length != kVariable);
}

bool is_array(const Type& type) {
  const Kind kind = innermost(type).kind;
  if (kind == Kind::number) return rank_of(type) < Shape::kMaxRank;
  return (kind == Kind::text || kind == Kind::binary || kind == Kind::file) && rank_of(type) <= 1;
}

void take_findings(Type& type, const Type& seen) {
  if (type.nulls == Nulls::possible) type.nulls = seen.nulls;
  if (type.kind != Kind::list) return;
  if (!type.is_ragged) type.is_ragged = seen.is_ragged;
  take_findings(type.children[0], seen.kind == Kind::list ? seen.children[0] : Type());
}

Type inspected(const Field& field, const Observe& observe) {
  Type type = field.type;
  if (!is_array(type)) return type;
  const bool may_have_nulls = at_any_level(type, [&](const Type& level) {
    return level.nulls == Nulls::possible && minds_nulls(level, &level == &type);
  });
  const bool may_be_ragged = at_any_level(type, [](const Type& level) {
    return rank_of(level) > 1 && !level.is_ragged && level.children[0].length == kVariable;
  });
  if (!may_have_nulls && !may_be_ragged) return type;
  const auto is_enough = [&](const Type& seen) {
    return type.kind != Kind::list && seen.nulls == Nulls::present;
  };
  take_findings(type, observe(field, may_have_nulls ? INT64_MAX : kRowsForRaggedness, is_enough));
  return type;
}

/// With a default, a cell that is null needs no room in the type.
Feature feature_for(const Type& type, bool has_default) {
  if (type.kind == Kind::unreadable) return {DType::any};
  const Type& element = innermost(type);
  const bool is_irregular = at_any_level(type, [&](const Type& level) {
    const bool has_gaps = level.nulls == Nulls::present && &level != &type;
    return level.is_ragged == true || (has_gaps && level.kind != Kind::number);
  });
  if (!is_array(type) || is_irregular) return Feature::json();
  if (element.kind != Kind::number) {
    const bool is_text = element.kind == Kind::text;
    if (&element == &type) return is_text ? Feature::text() : Feature::bytes();
    return {is_text ? DType::text : DType::bytes, {kVariable}};
  }

  const auto has_nulls = [&](const Type& level) {
    return level.nulls == Nulls::present && !(has_default && &level == &type);
  };
  Feature feature{has_nulls(element) && !is_float(element.dtype) ? DType::float64 : element.dtype};
  for (const Type* list = &type; list != &element; list = list->children.data())
    feature.shape.push_back(has_nulls(*list) ? kVariable : list->length);
  return feature;
}

std::shared_ptr<const Classes> classes_named(const std::vector<std::string>& names) {
  if (names.empty()) return nullptr;
  auto classes = std::make_shared<Classes>();
  for (const std::string& name : names)
    classes->entries.push_back({name, std::ssize(classes->entries)});
  return classes;
}

void require_known(const std::vector<std::string>& names, const std::vector<Field>& fields) {
  for (const std::string& name : names) {
    if (std::ranges::find(fields, name, &Field::name) == fields.end())
      detail::throw_unknown_name("field", name, names_of(fields));
  }
}

}  // namespace

bool Field::holds_files() const { return innermost(type).kind == Kind::file; }

bool Field::may_name_files() const {
  const Type* bytes = innermost(type).member("bytes");
  return holds_files() && (bytes == nullptr || bytes->nulls != Nulls::none);
}

bool Field::are_all_names() const {
  return holds_files() && innermost(type).member("bytes") == nullptr;
}

std::vector<Field> choose_fields(const Type& table, const Options& options) {
  std::vector<Field> fields;
  add_fields(table, {}, fields);
  std::vector<std::string*> names;
  names.reserve(fields.size());
  for (Field& field : fields) names.push_back(&field.name);
  rename_repeats(std::move(names));
  if (const Value& chosen = options["columns"]; !chosen.is_null())
    fields = only_chosen(
        fields, chosen.is<std::string>() ? std::vector{chosen.string()} : chosen.strings());

  const Value::Map files = options["files"].is_null() ? Value::Map() : options["files"].map();
  for (const auto& [column, name] : files) {
    Field& field = find_field(fields, column);
    require(rank_of(field.type) <= 1, "files: column '{}' holds no names of files", column);
    require(name == column || std::ranges::count(fields, name.string(), &Field::name) == 0,
            "files: there is a column '{}' already", name.string());
    innermost(field.type).kind = Kind::file;
    field.name = name.string();
  }
  return fields;
}

Schema schema_of(const std::vector<Field>& fields, const Options& options, const Observe& observe) {
  const Schema declared = declared_features(options);
  const Value::Map defaults = with_context("option 'default'", [&] {
    return options["default"].is_null() ? Value::Map() : options["default"].map();
  });
  require_known(declared.names(), fields);
  require_known(defaults.names(), fields);

  Schema schema;
  for (const Field& field : fields) {
    const bool has_default = defaults.contains(field.name);
    Feature feature = declared.contains(field.name)
                          ? declared[field.name]
                          : feature_for(inspected(field, observe), has_default);
    if (has_default) {
      feature.default_value = with_context(fmt::format("the default of '{}'", field.name), [&] {
        return parse_default(defaults[field.name], feature);
      });
    }
    if (feature.dtype == DType::int64)
      feature.classes = classes_named(innermost(field.type).classes);
    schema.append(field.name, std::move(feature));
  }
  return schema;
}

Metadata metadata_of(const std::vector<Field>& fields, const Schema& schema) {
  Value::Map class_names;
  Value::Map units;
  for (const Field& field : fields) {
    const Type& element = innermost(field.type);
    if (!element.classes.empty()) class_names.append(field.name, element.classes);
    if (!element.unit.empty()) units.append(field.name, element.unit);
  }
  Metadata metadata;
  if (const Classes* classes = main_classes(schema)) classes->describe_in(metadata);
  if (!class_names.empty()) metadata.append("class_names", class_names);
  if (!units.empty()) metadata.append("units", units);
  return metadata;
}

}  // namespace feedline::table

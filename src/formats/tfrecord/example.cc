#include "formats/tfrecord/example.h"

#include <algorithm>

#include "containers/features.h"
#include "containers/protobuf.h"
#include "core/row.h"
#include "core/schema.h"

namespace feedline {
namespace {

/// The values of one feature, or of all steps of a feature list.
struct Values {
  /// bytes, float32 or int64; any if it has no list at all.
  DType kind = DType::any;
  std::vector<std::string_view> strings;
  std::vector<float> floats;
  std::vector<std::int64_t> integers;
  /// For a feature list: its steps, and the values in each, or kVariable if they differ.
  std::int64_t steps = 0;
  std::int64_t per_step = 0;

  std::int64_t count() const {
    return std::ssize(strings) + std::ssize(floats) + std::ssize(integers);
  }

  void parse(std::string_view message, bool is_list) {
    kind = DType::any;
    strings.clear();
    floats.clear();
    integers.clear();
    steps = per_step = 0;
    if (!is_list) return add_feature(message);
    protobuf::for_each_bytes(message, 1, [&](std::string_view step) {
      const std::int64_t before = count();
      add_feature(step);
      per_step = steps++ == 0 || per_step == count() - before ? count() - before : kVariable;
    });
  }

  void add_feature(std::string_view feature) {
    protobuf::for_each_field(feature, [&](protobuf::Reader& list) {
      if (list.tag() > 3) return false;
      const DType own = list.tag() == 1   ? DType::bytes
                        : list.tag() == 2 ? DType::float32
                                          : DType::int64;
      if (std::exchange(kind, own) != own && count() > 0)
        fail<DataError>("it mixes kinds of values");
      protobuf::for_each_field(protobuf::take_bytes(list), [&](protobuf::Reader& value) {
        if (value.tag() != 1) return false;
        if (own == DType::bytes) strings.push_back(protobuf::take_bytes(value));
        if (own == DType::float32) protobuf::take_repeated(value, floats);
        if (own == DType::int64) protobuf::take_repeated(value, integers);
        return true;
      });
      return true;
    });
  }
};

/// Calls `visit(name, message, is_list)`. An Example is a SequenceExample without feature lists.
template <class Visit>
void for_each_feature(std::string_view record, const Visit& visit) {
  protobuf::for_each_field(record, [&](protobuf::Reader& part) {
    const bool is_list = part.tag() == 2;
    if (part.tag() > 2) fail<DataError>("it is no Example: raw=True gives its bytes");
    protobuf::for_each_bytes(protobuf::take_bytes(part), 1, [&](std::string_view entry) {
      std::string_view name;
      std::string_view message;
      protobuf::for_each_field(entry, [&](protobuf::Reader& field) {
        if (field.tag() > 2) return false;
        std::string_view& target = field.tag() == 1 ? name : message;
        target = protobuf::take_bytes(field);
        return true;
      });
      with_context([&] { return fmt::format("feature '{}'", name); },
                   [&] { visit(name, message, is_list); });
    });
    return true;
  });
}

template <class T>
void write_numbers(std::vector<T>& numbers, const Shape& shape, Slot& slot) {
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(numbers));
  if (slot.feature().dtype != dtype_of<T>()) return slot.set({dtype_of<T>(), shape, bytes});
  std::ranges::copy(bytes, slot.allocate(shape).begin());
}

void write_values(Values& values, bool is_list, Slot& slot) {
  const Feature& feature = slot.feature();
  const std::int64_t count = values.count();
  if (count == 0 && feature.default_value) return write_default(slot);
  if (is_string(feature.dtype) && feature.shape.rank() == 1 &&
      count == std::ssize(values.strings)) {
    return slot.set(Tensor::strings(feature.dtype, values.strings));
  }
  if (values.kind == DType::bytes || is_string(feature.dtype)) {
    if (values.strings.size() == 1) return write_bytes(values.strings[0], slot);
    fail<DataError>(
        "it has {} {} values, not one string: declare it with features=, as ('bytes', (None,)) for "
        "a list",
        count, to_string(values.kind));
  }
  const bool by_steps = is_list && feature.shape.rank() == 2;
  if (by_steps && values.per_step == kVariable)
    fail<DataError>("its steps differ in length: declare it with features=, as (None,)");
  const Shape shape =
      by_steps && count > 0 ? Shape{values.steps, values.per_step} : fit_shape(slot, count);
  if (values.kind == DType::float32) return write_numbers(values.floats, shape, slot);
  write_numbers(values.integers, shape, slot);
}

}  // namespace

void ExampleInference::observe(std::string_view record) {
  Values values;
  for_each_feature(record, [&](std::string_view name, std::string_view message, bool is_list) {
    values.parse(message, is_list);
    Feature feature{values.kind, {values.count()}};
    if (is_list) feature.shape = {values.steps, values.per_step};
    if (const auto found = seen_.find(name); found != seen_.end()) {
      Feature earlier{found->second.dtype, found->second.shape};
      // An empty list says nothing about its kind, or about the length of its steps.
      if (earlier.dtype == DType::any) earlier.dtype = feature.dtype;
      feature.dtype = earlier.dtype;
      if (is_list && earlier.shape.rank() == 2) {
        if (values.steps == 0) feature.shape[1] = earlier.shape[1];
        if (earlier.shape[0] == 0) earlier.shape[1] = feature.shape[1];
      }
      feature = unite(earlier, feature).value_or(earlier);
    }
    seen_[std::string(name)] = {feature.dtype, feature.shape};
  });
}

Schema ExampleInference::result(const Schema& declared) const {
  Schema schema;
  for (const auto& [name, seen] : seen_) {
    Feature feature{seen.dtype, seen.shape};
    // A single value is a scalar.
    Shape& shape = feature.shape;
    if (shape[shape.rank() - 1] == 1) shape = Shape(std::span(shape.begin(), shape.rank() - 1));
    if (shape.elements() == 0) shape = {kVariable};
    if (feature.dtype == DType::bytes)
      feature = shape.rank() == 0 ? Feature::bytes() : Feature{DType::bytes, {kVariable}};
    if (feature.dtype == DType::any) feature.dtype = DType::float32;
    schema.append(name, feature);
  }
  for (const auto& [name, feature] : declared) schema.set(name, feature);
  return schema;
}

ExampleParser::ExampleParser(const Schema& schema, const Schema& declared)
    : schema_(schema),
      is_declared_(schema.size()),
      is_inferred_(declared.empty() || declared.size() < schema.size()) {
  for (const auto& field : schema) positions_.emplace(field.name, positions_.size());
  for (const auto& field : declared) is_declared_[positions_.at(field.name)] = true;
}

std::size_t ExampleParser::position_of(std::string_view name) const {
  constexpr std::size_t kQuickerThanHashing = 8;
  if (schema_.size() <= kQuickerThanHashing) return schema_.find(name).value_or(schema_.size());
  const auto found = positions_.find(name);
  return found != positions_.end() ? found->second : schema_.size();
}

void ExampleParser::parse(std::string_view record, Row row) const {
  thread_local Values reused;
  Values& values = reused;
  RowBuilder written(row.size());
  for_each_feature(record, [&](std::string_view name, std::string_view message, bool is_list) {
    const std::size_t field = position_of(name);
    if (field == row.size() && is_inferred_) refuse_unseen_field(name, row);
    if (field == row.size() || row[field] == nullptr) return;
    values.parse(message, is_list);
    if (!values.integers.empty() && row[field]->feature().dtype != DType::int64 &&
        !is_declared_[field])
      fail<DataError>("it has integers, unlike the first samples: declare it with features=");
    write_values(values, is_list, *(written[field] = row[field]));
  });
  for (std::size_t field = 0; field < row.size(); ++field) {
    if (row[field] == written[field]) continue;
    with_context([&] { return fmt::format("feature '{}'", schema_.at(field).name); },
                 [&] { write_default(*row[field]); });
  }
}

}  // namespace feedline

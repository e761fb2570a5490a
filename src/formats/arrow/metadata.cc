#include "formats/arrow/metadata.h"

#include <algorithm>
#include <array>
#include <bit>

namespace feedline::arrow {
namespace {

using table::Kind;
using table::Type;

// Tables may share their parts, so a few bytes can stand for any number of fields.
constexpr std::size_t kMostFields = 1 << 18;
constexpr std::size_t kMostNameBytes = 64 << 20;

/// As the union Type of Schema.fbs numbers them.
enum class TypeTag : std::uint8_t {
  null = 1,
  integer,
  floating_point,
  binary,
  utf8,
  boolean,
  decimal,
  date,
  time,
  timestamp,
  interval,
  list,
  record,
  union_,
  fixed_size_binary,
  fixed_size_list,
  map,
  duration,
  large_binary,
  large_utf8,
  large_list,
  run_end_encoded,
  binary_view,
  utf8_view,
  list_view,
  large_list_view
};

std::int64_t integer_bytes(const FlatTable& integer) {
  const auto bits = integer.number<std::uint32_t>(0, integer ? 0 : 32);
  if (!std::has_single_bit(bits) || bits < 8 || bits > 64)
    fail<DataError>("an integer has {} bits", bits);
  return bits / 8;
}

std::string time_unit(std::int16_t unit) {
  static constexpr auto kUnits = std::to_array({"s", "ms", "us", "ns"});
  return kUnits[unit & 3];
}

/// Sets the kind of `type`, and returns how it is stored.
ArrayField read_type(TypeTag tag, const FlatTable& details, Type& type) {
  using enum ArrayLayout;
  const auto as = [&](Kind kind, ArrayLayout layout, std::int64_t width = 0) {
    type.kind = kind;
    if (width < 0) throw DataError("a type has a negative size");
    return ArrayField{layout, width};
  };
  const auto number = [&](DType first, std::int64_t bytes, std::uint64_t bytes_of_first) {
    type.dtype =
        static_cast<DType>(static_cast<int>(first) + std::countr_zero(bytes / bytes_of_first));
    return as(Kind::number, fixed, bytes);
  };
  const auto time = [&](std::string unit, std::int64_t bytes) {
    type.dtype = DType::int64;
    type.unit = std::move(unit);
    return as(Kind::number, fixed, bytes);
  };
  const auto refuse = [&](std::string_view name, ArrayLayout layout) {
    type.refuse(fmt::format("its type, {}, is not supported", name));
    return ArrayField{layout};
  };
  const auto first_short = [&](std::int16_t fallback) { return details.number(0, fallback); };
  switch (tag) {
    case TypeTag::null: return as(Kind::null, ArrayLayout::null);
    case TypeTag::boolean: type.dtype = DType::boolean; return as(Kind::number, bits);
    case TypeTag::integer:
      return number(details.number<std::uint8_t>(1) != 0 ? DType::int8 : DType::uint8,
                    integer_bytes(details), 1);
    case TypeTag::floating_point:
      if (first_short(0) == 0) return number(DType::float16, 2, 2);
      return number(DType::float32, first_short(0) == 1 ? 4 : 8, 4);
    case TypeTag::decimal: {
      ArrayField field =
          as(Kind::number, decimal, std::min(details.number<std::int32_t>(2, 128), 256) / 8);
      field.scale = details.number<std::int32_t>(1);
      return field;
    }
    case TypeTag::date: return first_short(1) == 0 ? time("D", 4) : time("ms", 8);
    case TypeTag::time: return time(time_unit(first_short(1)), details.number(1, 32) == 32 ? 4 : 8);
    case TypeTag::timestamp: return time(time_unit(first_short(0)), 8);
    case TypeTag::duration: return time(time_unit(first_short(1)), 8);
    case TypeTag::binary: return as(Kind::binary, offsets, 4);
    case TypeTag::large_binary: return as(Kind::binary, offsets, 8);
    case TypeTag::binary_view: return as(Kind::binary, views);
    case TypeTag::fixed_size_binary:
      return as(Kind::binary, fixed, details.number<std::int32_t>(0));
    case TypeTag::utf8: return as(Kind::text, offsets, 4);
    case TypeTag::large_utf8: return as(Kind::text, offsets, 8);
    case TypeTag::utf8_view: return as(Kind::text, views);
    case TypeTag::list: return as(Kind::list, list, 4);
    case TypeTag::large_list: return as(Kind::list, list, 8);
    case TypeTag::list_view: return as(Kind::list, list_view, 4);
    case TypeTag::large_list_view: return as(Kind::list, list_view, 8);
    case TypeTag::fixed_size_list:
      type.length = details.number<std::int32_t>(0);
      return as(Kind::list, fixed_list, type.length);
    case TypeTag::map: return as(Kind::map, list, 4);
    case TypeTag::record: return as(Kind::record, record);
    case TypeTag::interval: return refuse("interval", fixed);
    case TypeTag::union_: return refuse("union", first_short(0) == 0 ? sparse_union : dense_union);
    case TypeTag::run_end_encoded: return refuse("run-end encoded", run_ends);
  }
  return refuse(fmt::format("number {}", static_cast<int>(tag)), unknown);
}

std::string_view value_for(const FlatTable::Vector& pairs, std::string_view key) {
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (pairs.table(i).string(0) == key) return pairs.table(i).string(1);
  }
  return {};
}

class ArrowSchemaReader {
 public:
  ArrowSchema read(const FlatTable& schema) {
    if (schema.number<std::int16_t>(0) != 0) throw DataError("big-endian data is not supported");
    result_.batches.resize(1);
    result_.type.kind = Kind::record;
    read_children(schema.vector(1), result_.type, 0, 0);
    result_.hub_features = value_for(schema.vector(2), "huggingface");
    // Nobody knows which buffers are those of the columns behind an unknown type.
    bool is_lost = false;
    for (Type& column : result_.type.children) {
      if (is_lost) column.refuse("it lies behind a column of an unknown type");
      const std::vector<ArrayField>& fields = result_.batches[0].fields;
      for (std::size_t i = column.id; i < fields[column.id].end; ++i)
        is_lost |= fields[i].layout == ArrayLayout::unknown;
      if (is_lost) column.refuse_if_any_part_is();
    }
    return std::move(result_);
  }

 private:
  void read_children(const FlatTable::Vector& fields, Type& type, std::size_t batch, int depth) {
    if (depth > table::kDeepestType)
      fail<DataError>("its schema is nested more than {} deep", table::kDeepestType);
    for (std::size_t i = 0; i < fields.size(); ++i)
      type.children.push_back(read_field(fields.table(i), batch, depth + 1));
    table::rename_repeats(type);
  }

  Type read_field(const FlatTable& field, std::size_t batch, int depth) {
    const FlatTable encoding = field.table(4);
    if (!encoding) return read_values(field, batch, depth);
    const std::size_t own_batch = result_.batches.size();
    result_.batches.emplace_back();
    Type type = read_values(field, own_batch, depth);
    result_.batches[own_batch].values = type;
    // Its members are not in this batch, so it cannot be taken apart.
    if (type.kind == Kind::record) type = {.name = type.name, .kind = Kind::json};
    std::vector<ArrayField>& fields = result_.batches[batch].fields;
    type.id = fields.size();
    const FlatTable index = encoding.table(1);
    fields.push_back({.layout = ArrayLayout::dictionary,
                      .width = integer_bytes(index),
                      .is_signed = !index || index.number<std::uint8_t>(1) != 0,
                      .end = type.id + 1,
                      .dictionary_id = encoding.number<std::int64_t>(0),
                      .dictionary = own_batch});
    return type;
  }

  Type read_values(const FlatTable& field, std::size_t batch, int depth) {
    Type type{.name = std::string(field.string(0)), .id = result_.batches[batch].fields.size()};
    name_bytes_ += type.name.size();
    if (++fields_ > kMostFields || name_bytes_ > kMostNameBytes)
      fail<DataError>("its schema has more than the limit of {} fields", kMostFields);
    result_.batches[batch].fields.push_back(
        read_type(static_cast<TypeTag>(field.number<std::uint8_t>(2)), field.table(3), type));
    read_children(field.vector(5), type, batch, depth);
    result_.batches[batch].fields[type.id].end = result_.batches[batch].fields.size();

    if (type.kind == Kind::text &&
        value_for(field.vector(6), "ARROW:extension:name") == "arrow.json")
      type.kind = Kind::json_text;
    if (type.kind == Kind::list || type.kind == Kind::map) {
      const bool fits = type.children.size() == 1 &&
                        (type.kind == Kind::list || (type.children[0].kind == Kind::record &&
                                                     type.children[0].children.size() == 2));
      if (!fits) fail<DataError>("the list '{}' has no one type of element", type.name);
      type.refuse_if_any_part_is();
    } else if (type.kind != Kind::record) {
      type.children.clear();
    }
    return type;
  }

  ArrowSchema result_;
  std::size_t fields_ = 0;
  std::size_t name_bytes_ = 0;
};

}  // namespace

ArrowSchema parse_schema(const FlatTable& schema) { return ArrowSchemaReader().read(schema); }

ArrowSchema parse_schema_message(std::string_view message) {
  const std::size_t prefix = message.starts_with("\xFF\xFF\xFF\xFF") ? 8 : 4;
  return parse_schema(FlatTable::root(message.substr(std::min(prefix, message.size()))).table(2));
}

}  // namespace feedline::arrow

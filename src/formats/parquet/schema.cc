#include "formats/parquet/schema.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/error.h"
#include "formats/parquet/codecs.h"

namespace feedline::parquet {
namespace {

using table::Kind;
using table::Nulls;
using table::Type;

constexpr std::int64_t kMostDecimalDigits = 76;

/// None if the logical type does not go with the physical one.
std::optional<DType> dtype_of_leaf(const SchemaElement& leaf, Physical physical) {
  const bool is_integer = physical == Physical::int32 || physical == Physical::int64;
  const bool is_bytes = physical == Physical::byte_array || physical == Physical::fixed_bytes;
  const auto only_if = [](bool fits, DType dtype) {
    return fits ? std::optional(dtype) : std::nullopt;
  };
  if (physical == Physical::fixed_bytes && (leaf.fixed_length < 0 || leaf.fixed_length > INT32_MAX))
    return std::nullopt;
  switch (leaf.logical) {
    case Logical::text:
    case Logical::json: return only_if(is_bytes, DType::text);
    case Logical::decimal:
      return only_if(
          (is_integer || is_bytes) && leaf.scale >= 0 && leaf.scale <= kMostDecimalDigits,
          DType::float64);
    case Logical::time: return only_if(is_integer || physical == Physical::int96, DType::int64);
    case Logical::float16:
      return only_if(physical == Physical::fixed_bytes && leaf.fixed_length == 2, DType::float16);
    case Logical::integer: {
      const auto bytes = static_cast<std::uint64_t>(leaf.bits / 8);
      const int narrowest = static_cast<int>(leaf.is_signed ? DType::int8 : DType::uint8);
      if (!is_integer || !std::has_single_bit(bytes) || bytes > 8) return std::nullopt;
      return only_if((bytes == 8) == (physical == Physical::int64),
                     static_cast<DType>(narrowest + std::countr_zero(bytes)));
    }
    case Logical::none:
    case Logical::null: break;
    default: return std::nullopt;
  }
  using enum DType;
  static constexpr std::array kPlain = {boolean, int32,   int64, int64,
                                        float32, float64, bytes, bytes};
  if (physical == Physical::unknown) return std::nullopt;
  return kPlain[static_cast<std::size_t>(physical)];
}

Kind kind_of_leaf(const SchemaElement& leaf, DType dtype) {
  if (leaf.logical == Logical::null) return Kind::null;
  if (leaf.logical == Logical::json) return Kind::json_text;
  if (dtype == DType::text) return Kind::text;
  return dtype == DType::bytes ? Kind::binary : Kind::number;
}

struct Levels {
  std::uint8_t definition = 0;
  std::uint8_t repetition = 0;
  int depth = 0;

  Levels within(Repetition kind) const {
    if (depth >= table::kDeepestType)
      fail<DataError>("its schema is nested more than {} deep", table::kDeepestType);
    return {static_cast<std::uint8_t>(definition + (kind != Repetition::required ? 1 : 0)),
            static_cast<std::uint8_t>(repetition + (kind == Repetition::repeated ? 1 : 0)),
            depth + 1};
  }
};

class SchemaReader {
 public:
  explicit SchemaReader(const Footer& footer) : footer_(footer) {}

  FileSchema read() {
    schema_.type = record(take(), {});
    for (const RowGroup& group : footer_.groups) {
      if (group.rows > 0 && group.columns.size() != schema_.leaves.size())
        throw DataError("its footer: a row group has other columns than the schema");
    }
    for (Type& column : schema_.type.children) judge(column, 0);
    return std::move(schema_);
  }

 private:
  const SchemaElement& peek(std::size_t ahead = 0) const {
    if (next_ + ahead >= footer_.schema.size()) throw DataError("its schema ends too soon");
    return footer_.schema[next_ + ahead];
  }
  const SchemaElement& take() {
    const SchemaElement& element = peek();
    ++next_;
    return element;
  }

  /// Makes a type whose leaves are those that `fill` adds.
  template <class Fill>
  Type node(const SchemaElement& element, Kind kind, Levels levels, const Fill& fill) {
    Type type{.name = element.name, .kind = kind, .id = schema_.nodes.size()};
    schema_.nodes.push_back({levels.definition, static_cast<std::uint8_t>(levels.repetition + 1),
                             schema_.leaves.size()});
    fill(type);
    schema_.nodes[type.id].end_leaf = schema_.leaves.size();
    return type;
  }

  /// The next element, with its repetition.
  Type member(Levels outer) {
    const SchemaElement& element = take();
    const Levels own = outer.within(element.repetition);
    if (element.repetition != Repetition::repeated) return content(element, own);
    return node(element, Kind::list, outer,
                [&](Type& list) { list.children.push_back(content(element, own)); });
  }

  Type content(const SchemaElement& element, Levels levels) {
    if (element.physical) return leaf(element, *element.physical, levels);
    const bool is_collection = element.logical == Logical::list || element.logical == Logical::map;
    if (is_collection && element.children == 1 && peek().repetition == Repetition::repeated)
      return collection(element, levels);
    Type type = record(element, levels);
    if (element.logical == Logical::unsupported) refuse_logical(type, element);
    if (type.children.empty()) type.refuse("it is a group without columns");
    return type;
  }

  Type record(const SchemaElement& group, Levels levels) {
    return node(group, Kind::record, levels, [&](Type& type) {
      for (std::int64_t i = 0; i < group.children; ++i) type.children.push_back(member(levels));
      table::rename_repeats(type);
    });
  }

  Type collection(const SchemaElement& group, Levels levels) {
    const SchemaElement& repeated = take();
    const Levels inner = levels.within(Repetition::repeated);
    const bool is_map = group.logical == Logical::map && repeated.children == 2;
    // In the lists of old writers, the repeated level is itself the element.
    const bool wraps_element = repeated.children == 1 && repeated.name != "array" &&
                               repeated.name != group.name + "_tuple" &&
                               peek().repetition != Repetition::repeated;
    return node(group, is_map ? Kind::map : Kind::list, levels, [&](Type& list) {
      list.children.push_back(is_map          ? record(repeated, inner)
                              : wraps_element ? member(inner)
                                              : content(repeated, inner));
    });
  }

  Type leaf(const SchemaElement& element, Physical physical, Levels levels) {
    const std::optional<DType> dtype = dtype_of_leaf(element, physical);
    return node(
        element, kind_of_leaf(element, dtype.value_or(DType::bytes)), levels, [&](Type& type) {
          schema_.leaves.push_back({element, dtype.value_or(DType::bytes), levels.definition,
                                    levels.repetition, schema_.leaves.size()});
          if (!dtype) return refuse_logical(type, element);
          if (type.kind == Kind::number) type.dtype = *dtype;
          if (element.logical == Logical::time) type.unit = element.detail;
          if (physical == Physical::int96) type.unit = "ns";
        });
  }

  static void refuse_logical(Type& type, const SchemaElement& element) {
    type.refuse(element.logical == Logical::unsupported
                    ? fmt::format("its logical type, {}, is not supported", element.detail)
                    : "its physical type is unknown, or does not go with its logical type");
  }

  /// `outer_level` is the definition level at which the type's parent has it.
  void judge(Type& type, int outer_level) const {
    const Node& own = schema_.nodes[type.id];
    const bool is_list = type.kind == Kind::list || type.kind == Kind::map;
    for (Type& child : type.children) {
      judge(child, own.defined_from + (is_list ? 1 : 0));
    }
    if (is_list) type.refuse_if_any_part_is();
    if (own.first_leaf == own.end_leaf) return;
    const Leaf& first = schema_.leaves[own.first_leaf];
    const bool is_leaf = type.children.empty();
    // A leaf's count of nulls includes the empty lists and null structs above it.
    const bool is_count_exact = is_leaf && first.max_repetition == 0;
    for (const RowGroup& group : footer_.groups) {
      if (group.rows == 0) continue;
      const ColumnChunk& chunk = group.columns[own.first_leaf];
      if (chunk.nulls != 0 && (own.defined_from > outer_level || is_count_exact) &&
          first.max_definition > 0) {
        type.nulls = std::max(type.nulls,
                              is_count_exact && chunk.nulls > 0 ? Nulls::present : Nulls::possible);
      }
      if (is_leaf) refuse_unreadable(type, chunk);
    }
  }

  static void refuse_unreadable(Type& type, const ColumnChunk& chunk) {
    if (chunk.is_encrypted) type.refuse("it is encrypted, and Feedline does not decrypt");
    if (chunk.is_elsewhere) type.refuse("its data is in another file: open that one");
    if (!is_known_codec(chunk.codec))
      type.refuse(fmt::format("its codec, {}, is not supported", codec_name(chunk.codec)));
  }

  const Footer& footer_;
  std::size_t next_ = 0;
  FileSchema schema_;
};

}  // namespace

FileSchema read_schema(const Footer& footer) { return SchemaReader(footer).read(); }

void add_arrow_types(const Type& arrow, Type& stored) {
  if (arrow.kind != stored.kind || arrow.children.size() != stored.children.size()) return;
  stored.length = arrow.length;
  if (stored.unit.empty() && stored.dtype == DType::int64) stored.unit = arrow.unit;
  for (std::size_t i = 0; i < stored.children.size(); ++i)
    add_arrow_types(arrow.children[i], stored.children[i]);
}

}  // namespace feedline::parquet

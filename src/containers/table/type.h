#pragma once

#include <feedline/dtype.h>
#include <feedline/shape.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace feedline::table {

/// The most levels of lists and records within one another.
inline constexpr int kDeepestType = 64;

enum class Kind : std::uint8_t {
  null,  ///< It holds nothing but nulls.
  number,
  text,
  binary,
  json,  ///< Values of several kinds.
  json_text,
  file,  ///< A file's name, or a record of its "bytes" and its "path".
  list,
  record,
  map,  ///< A list of records of a key and a value.
  unreadable,
};

enum class Nulls : std::uint8_t { none, possible, present };

/// What a column holds, in any format. A table is a record of its columns.
struct Type {
  std::string name{};
  Kind kind = Kind::null;
  /// Of numbers.
  DType dtype = DType::float64;
  /// A record's members, or the one type of a list's elements.
  std::vector<Type> children{};
  Nulls nulls = Nulls::none;
  /// Of a list.
  std::int64_t length = kVariable;
  /// Of a list of lists: whether those of one row may differ in length. None if nobody has looked.
  std::optional<bool> is_ragged{};
  /// Of times, as NumPy spells it.
  std::string unit{};
  /// Of labels.
  std::vector<std::string> classes{};
  /// Why it is unreadable.
  std::string refusal{};
  /// For the format's own use.
  std::size_t id = 0;

  /// Null if there is none.
  const Type* member(std::string_view member_name) const;
  void refuse(std::string why);
  /// For a list, which is read whole: makes it unreadable if any type within it is.
  void refuse_if_any_part_is();
  /// Whether it is a map that can be written as a JSON object.
  bool has_text_keys() const { return children[0].children[0].kind == Kind::text; }
};

/// The way from a table to one of its columns, through any records. The column is the last.
using ColumnPath = std::span<const Type* const>;

/// A type that holds the numbers of both. None for a bool and another number.
std::optional<DType> promoted(DType a, DType b);

/// Widens `type` to hold the values of a later shard too. Where their kinds differ it becomes
/// `on_conflict`. The nulls of a later shard never change a number's type.
void widen(Type& type, const Type& later, Kind on_conflict);

/// Numbers the names that repeat, as pandas does: "x", "x.1".
void rename_repeats(std::vector<std::string*> names);
void rename_repeats(Type& record);

/// `digits` times ten to the power of minus `scale`. They are an integer in two's complement, with
/// the most significant byte first.
double decimal_value(std::string_view digits, std::int64_t scale);

}  // namespace feedline::table

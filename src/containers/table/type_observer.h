#pragma once

#include <optional>
#include <vector>

#include "containers/table/cell_writer.h"
#include "containers/table/type.h"

namespace feedline::table {

/// Finds the one type that holds all the cells that it is shown.
class TypeObserver final : public CellWriter {
 public:
  /// In the outermost object. More are a DataError.
  static constexpr std::size_t kMostColumns = 4096;

  const Type& type() const { return type_; }

  void null() override;
  void numbers(DType dtype, std::string_view elements) override;
  void long_integer(std::string_view /*digits*/) override { add_scalar(Kind::json); }
  void text(std::string_view utf8) override;
  void binary(std::string_view /*bytes*/) override { add_scalar(Kind::binary); }
  void begin_list() override;
  void end_list() override;
  void begin_object() override;
  void end_object() override;

 private:
  /// A list or an object that is open.
  struct Level {
    /// Null within a value whose type no longer matters.
    Type* type;
    bool is_object;
    /// It is the first of its type.
    bool is_first;
    /// Tells the objects of a type apart. Each member's `id` is that of the last one that had it.
    std::size_t number = 0;
    std::int64_t count = 0;
    /// Of the value that comes next, in an object.
    std::size_t member = SIZE_MAX;
    /// A hash of the extents of its first element.
    std::optional<std::uint64_t> element_shape{};
  };

  /// The type of the next value. Null if that does not matter.
  Type* next(std::int64_t count = 1);
  /// The same, made to hold `kind`. Null also if it then has mixed kinds.
  Type* next_of(Kind kind, std::int64_t count = 1);
  void add_scalar(Kind kind) { next_of(kind); }
  void take_key(Level& object, std::string_view key);

  Type type_;
  std::vector<Level> levels_;
  std::size_t objects_ = 0;
  bool is_new_ = false;
};

}  // namespace feedline::table

#pragma once

#include <feedline/slot.h>

#include <array>
#include <string>
#include <vector>

#include "containers/table/cell_writer.h"

namespace feedline::table {

/// Writes a cell to a slot of numbers, text or bytes, or of lists of those.
class ArrayWriter final : public CellWriter {
 public:
  /// The slot is filled when the cell's last piece has come.
  explicit ArrayWriter(Slot& slot) : slot_(slot), feature_(slot.feature()) {}

  void null() override;
  void numbers(DType dtype, std::string_view elements) override;
  void text(std::string_view utf8) override { string(utf8); }
  void binary(std::string_view bytes) override { string(bytes); }
  void begin_list() override;
  void end_list() override;
  void begin_object() override { refuse("an object"); }
  void end_object() override {}
  bool wants_text() const override { return feature_.dtype == DType::text; }

 private:
  void string(std::string_view bytes);
  void count_elements(std::int64_t count);
  Shape whole_shape() const;
  void finish();
  [[noreturn]] void refuse(std::string_view found) const;

  Slot& slot_;
  const Feature& feature_;
  /// Of the lists that have ended, and so far of those that are open.
  Shape extents_;
  std::array<std::int64_t, Shape::kMaxRank> counts_{};
  std::size_t depth_ = 0;
  bool has_elements_ = false;
  /// The elements so far: numbers of `dtype_`, or strings that end at `ends_`.
  DType dtype_ = DType::any;
  std::string elements_;
  std::vector<std::size_t> ends_;
};

}  // namespace feedline::table

#pragma once

#include <feedline/slot.h>

#include <string>
#include <vector>

#include "containers/table/cell_writer.h"

namespace feedline::table {

/// Writes a cell to a slot of JSON. Bytes become Base64, and NaN is spelled as Python does.
class JsonWriter final : public CellWriter {
 public:
  /// With `is_text_json`, a cell of text is JSON already, and is only checked.
  explicit JsonWriter(Slot& slot, bool is_text_json = false)
      : slot_(slot), is_text_json_(is_text_json) {}

  void null() override;
  void numbers(DType dtype, std::string_view elements) override;
  void long_integer(std::string_view digits) override { add(digits); }
  void text(std::string_view utf8) override;
  void binary(std::string_view bytes) override;
  void begin_list() override { open('['); }
  void end_list() override { close(']'); }
  void begin_object() override { open('{'); }
  void end_object() override { close('}'); }

 private:
  struct Level {
    bool is_object;
    std::int64_t count = 0;
  };

  void add(std::string_view token);
  void open(char bracket);
  void close(char bracket);
  void begin_value();
  void end_value();

  Slot& slot_;
  bool is_text_json_;
  std::string json_;
  std::vector<Level> levels_;
};

}  // namespace feedline::table

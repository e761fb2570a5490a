#pragma once

#include <feedline/dtype.h>

#include <span>
#include <string_view>

#include "core/bytes.h"

namespace feedline::table {

/// Takes the value of one cell, piece by piece, from any format. In an object, each value follows
/// the text of its key. No view is kept past its call. A value that it cannot take is a DataError.
class CellWriter {
 public:
  CellWriter() = default;
  CellWriter(const CellWriter&) = delete;
  CellWriter& operator=(const CellWriter&) = delete;
  virtual ~CellWriter() = default;

  virtual void null() = 0;
  /// One number, or in a list any run of them. They need not be aligned.
  virtual void numbers(DType dtype, std::string_view elements) = 0;
  /// The digits of an integer of more than 64 bits.
  virtual void long_integer(std::string_view digits) { text(digits); }
  virtual void text(std::string_view utf8) = 0;
  virtual void binary(std::string_view bytes) = 0;
  virtual void begin_list() = 0;
  virtual void end_list() = 0;
  virtual void begin_object() = 0;
  virtual void end_object() = 0;

  /// For a format whose cells have no type of their own.
  virtual bool wants_text() const { return false; }

  template <class T>
  void number(T value) {
    numbers(dtype_of<T>(), as_text(std::as_bytes(std::span(&value, 1))));
  }
};

}  // namespace feedline::table

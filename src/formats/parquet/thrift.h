#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "formats/parquet/input.h"

namespace feedline::parquet {

/// Reads Thrift's compact protocol, without allocating. Each method takes the present value, and
/// throws a DataError if that is of another type. At first the present value is a struct.
class Thrift {
 public:
  explicit Thrift(std::string_view bytes) : input_(bytes) {}

  std::string_view rest() const { return input_.rest(); }

  bool boolean();
  std::int64_t integer();
  /// An integer from 0 to 2^56, so that a few may be added.
  std::int64_t size();
  std::string_view binary();

  /// Calls `visit(id)` with each field of a struct as the present value. It may leave that unread.
  template <class Visit>
  void fields(const Visit& visit) {
    enter(kStruct);
    for (std::int64_t id = 0; next_field(id); skip()) visit(id);
    --depth_;
  }

  /// The same for the items of a list.
  template <class Visit>
  void items(const Visit& visit) {
    enter(kList);
    for (auto [type, left] = list_header(); left > 0; --left, skip()) {
      type_ = type;
      visit();
    }
    --depth_;
  }

 private:
  enum WireType : std::uint8_t {
    kNone,
    kTrue,
    kFalse,
    kByte,
    kI16,
    kI32,
    kI64,
    kDouble,
    kBinary,
    kList,
    kSet,
    kMap,
    kStruct,
    kUuid
  };

  void take(WireType wanted);
  void enter(WireType wanted);
  bool next_field(std::int64_t& id);
  std::pair<WireType, std::uint64_t> list_header();
  /// Passes over the present value, if it is still unread.
  void skip();

  Input input_;
  WireType type_ = kStruct;
  int depth_ = 0;
};

}  // namespace feedline::parquet

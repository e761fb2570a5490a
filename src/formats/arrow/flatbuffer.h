#pragma once

#include <cstdint>
#include <string_view>

#include "core/bytes.h"
#include "core/error.h"

namespace feedline::arrow {

/// A table of a FlatBuffer, whose fields go by number. Each access is checked, and one that leaves
/// the buffer is a DataError. A table that is absent has only absent fields.
class FlatTable {
 public:
  /// The items of a vector.
  class Vector {
   public:
    std::size_t size() const { return size_; }
    /// The number at byte `offset` of the nth of structs that have `stride` bytes.
    template <class T>
    T get(std::size_t nth, std::size_t stride = sizeof(T), std::size_t offset = 0) const {
      return at<T>(buffer_, begin_ + (nth * stride) + offset);
    }
    FlatTable table(std::size_t nth) const {
      return {buffer_, follow(buffer_, begin_ + (4 * nth))};
    }

   private:
    friend FlatTable;

    std::string_view buffer_;
    std::size_t begin_ = 0;
    std::size_t size_ = 0;
  };

  static FlatTable root(std::string_view buffer) { return {buffer, follow(buffer, 0)}; }

  explicit operator bool() const { return position_ != 0; }

  template <class T>
  T number(int field, T fallback = 0) const {
    const std::size_t place = find(field);
    return place != 0 ? at<T>(buffer_, place) : fallback;
  }

  FlatTable table(int field) const {
    const std::size_t place = find(field);
    return {buffer_, place != 0 ? follow(buffer_, place) : 0};
  }

  Vector vector(int field) const {
    Vector items;
    const std::size_t start = table(field).position_;
    if (start == 0) return items;
    items.buffer_ = buffer_;
    items.begin_ = start + 4;
    items.size_ = at<std::uint32_t>(buffer_, start);
    if (items.size_ > buffer_.size() - items.begin_) damaged();
    return items;
  }

  std::string_view string(int field) const {
    const Vector letters = vector(field);
    return buffer_.substr(letters.begin_, letters.size_);
  }

 private:
  FlatTable(std::string_view buffer, std::size_t position) : buffer_(buffer), position_(position) {}

  [[noreturn]] static void damaged() { throw DataError("its metadata is damaged"); }

  template <class T>
  static T at(std::string_view buffer, std::size_t offset) {
    if (offset > buffer.size() || sizeof(T) > buffer.size() - offset) damaged();
    return load<T>(buffer, offset);
  }

  static std::size_t follow(std::string_view buffer, std::size_t place) {
    return place + at<std::uint32_t>(buffer, place);
  }

  /// 0 if the field is absent.
  std::size_t find(int field) const {
    if (position_ == 0) return 0;
    const std::size_t offsets = position_ - at<std::int32_t>(buffer_, position_);
    const std::size_t slot = 4 + (2 * static_cast<std::size_t>(field));
    if (slot >= at<std::uint16_t>(buffer_, offsets)) return 0;
    const std::size_t offset = at<std::uint16_t>(buffer_, offsets + slot);
    return offset != 0 ? position_ + offset : 0;
  }

  std::string_view buffer_;
  std::size_t position_;
};

}  // namespace feedline::arrow

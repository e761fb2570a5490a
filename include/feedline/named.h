#pragma once

#include <feedline/export.h>

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace feedline {

namespace detail {
[[noreturn]] FEEDLINE_API void throw_unknown_name(std::string_view kind, std::string_view name,
                                                  const std::vector<std::string>& known);
}

/// A small dictionary that keeps its order, like Python's. Look-ups by name are linear, so hot
/// paths go by position.
template <class T>
class Named {
 public:
  struct Entry {
    std::string name;
    T value;

    bool operator==(const Entry&) const = default;
  };

  Named() = default;
  Named(std::initializer_list<Entry> entries) : entries_(entries) {}

  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  /// `position` must be less than the size; that is not checked. Adding an entry invalidates
  /// references.
  const Entry& at(std::size_t position) const { return entries_[position]; }

  /// Returns the position of the first entry with this name.
  std::optional<std::size_t> find(std::string_view name) const {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (entries_[i].name == name) return i;
    }
    return std::nullopt;
  }
  bool contains(std::string_view name) const { return find(name).has_value(); }

  /// These throw an OptionError that suggests the nearest name.
  std::size_t position(std::string_view name) const {
    if (const auto found = find(name)) return *found;
    detail::throw_unknown_name("field", name, names());
  }
  const T& operator[](std::string_view name) const { return entries_[position(name)].value; }

  std::vector<std::string> names() const {
    std::vector<std::string> result;
    result.reserve(entries_.size());
    for (const Entry& entry : entries_) result.push_back(entry.name);
    return result;
  }

  /// Adds an entry at the end. The caller must know that the name is new.
  void append(std::string name, T value) {
    entries_.push_back({std::move(name), std::move(value)});
  }
  /// Replaces the value of this name in its place, or else adds it at the end.
  void set(std::string name, T value) {
    if (const auto found = find(name)) {
      entries_[*found].value = std::move(value);
    } else {
      append(std::move(name), std::move(value));
    }
  }

  // Not defaulted, which would need T to be complete here: a Value holds a Named<Value>.
  bool operator==(const Named& other) const { return entries_ == other.entries_; }

 private:
  std::vector<Entry> entries_;
};

}  // namespace feedline

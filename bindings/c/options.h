#pragma once

#include <feedline.h>
#include <feedline/error.h>
#include <feedline/loader.h>
#include <feedline/value.h>

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace feedline::c {

/// Each value is a string, or a list of them where a name is repeated.
Options to_options(fl_options options);

// What an option's text means in each type.
void convert(const Value& value, bool& out);
void convert(const Value& value, double& out);
void convert(const Value& value, std::string& out);
void convert(const Value& value, std::vector<std::string>& out);
void convert(const Value& value, Shuffle& out);
void convert(const Value& value, Device& out);
void convert(const Value& value, Ops& out);
void convert(const Value& value, image::Size& out);
void convert(const Value& value, Named<double>& out);
void convert(const Value& value, std::pair<int, int>& out);

/// Text as JSON. Other values are parts of JSON already.
Value parsed(const Value& value);

template <std::integral T>
void convert(const Value& value, T& out) {
  const std::int64_t number = parsed(value).integer();
  if (!std::in_range<T>(number)) throw OptionError(std::to_string(number) + " is out of range");
  out = static_cast<T>(number);
}

/// One item counts as a list of one.
template <class T>
void convert(const Value& value, std::vector<T>& out) {
  const Value items = parsed(value);
  out.clear();
  for (const Value& item : items.is<Value::List>() ? items.list() : Value::List{items})
    convert(item, out.emplace_back());
}

template <class T>
void convert(const Value& value, std::optional<T>& out) {
  convert(value, out.emplace());
}

/// Reads options into the members of a struct. Those that were not given keep their defaults.
class OptionReader {
 public:
  explicit OptionReader(fl_options options) : given_(to_options(options)) {}

  template <class T>
  OptionReader& read(const char* name, T& out) {
    known_.emplace_back(name);
    try {
      if (given_.contains(name)) convert(given_[name], out);
    } catch (Error& error) {
      error.add_context(std::string("option '") + name + "'");
      throw;
    }
    return *this;
  }

  /// `names` are those of the enumerators.
  template <class Enum>
  OptionReader& choose(const char* name, Enum& out, std::initializer_list<const char*> names) {
    if (const auto position = position_among(name, names)) out = static_cast<Enum>(*position);
    return *this;
  }

  /// Throws if an option was given and never read.
  void finish() const;

 private:
  std::optional<std::size_t> position_among(const char* name,
                                            std::initializer_list<const char*> names);

  Options given_;
  std::vector<std::string> known_;
};

}  // namespace feedline::c

#pragma once

#include <feedline.h>
#include <feedline/error.h>
#include <feedline/image.h>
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
void convert(const Value& value, DType& out);
void convert(const Value& value, Shape& out);
void convert(const Value& value, Shuffle& out);
void convert(const Value& value, Device& out);
void convert(const Value& value, Named<double>& out);
void convert(const Value& value, std::pair<int, int>& out);
void convert(const Value& value, image::Size& out);
void convert(const Value& value, image::Range& out);
void convert(const Value& value, image::Padding& out);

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
class Arguments {
 public:
  explicit Arguments(fl_options options) : given_(to_options(options)) {}

  template <class T>
  Arguments& read(const char* name, T& out) {
    known_.emplace_back(name);
    try {
      if (given_.contains(name)) convert(given_[name], out);
    } catch (Error& error) {
      error.add_context(std::string("option '") + name + "'");
      throw;
    }
    return *this;
  }

  template <class T>
  Arguments& need(const char* name, T& out) {
    if (!given_.contains(name)) missing_ = name;
    return read(name, out);
  }

  /// `names` are those of the enumerators, from `first` on.
  template <class Enum>
  Arguments& choose(const char* name, Enum& out, std::initializer_list<const char*> names,
                    Enum first = {}) {
    if (const auto position = position_among(name, names))
      out = static_cast<Enum>(static_cast<std::size_t>(first) + *position);
    return *this;
  }

  /// Throws if an option was given and never read, or is needed and was not given.
  void finish() const;

 private:
  std::optional<std::size_t> position_among(const char* name,
                                            std::initializer_list<const char*> names);

  Options given_;
  std::vector<std::string> known_;
  std::string missing_;
};

}  // namespace feedline::c

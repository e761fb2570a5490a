#pragma once

#include <feedline/compat/data_iter.h>
#include <feedline/value.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace feedline::compat::mxnet {

/// The one declaration of a parameter, from which it is checked and described.
struct Parameter {
  enum Type : std::uint8_t { kBoolean, kInteger, kFloat, kString, kShape, kFloats };

  const char* name;
  Type type;
  /// As a caller would write it. Null if the parameter is required; "None" if it may be absent.
  const char* fallback;
  const char* help;

  DataIterInfo::Parameter describe() const;
};

using ParameterTable = std::vector<Parameter>;

ParameterTable joined(std::initializer_list<ParameterTable> tables);

/// An iterator's parameters, parsed by MXNet's rules.
class Parameters {
 public:
  /// Throws an OptionError for a malformed or missing value, and warns of each unknown key.
  Parameters(std::string_view iterator, const ParameterTable& table,
             const Named<std::string>& given);

  /// Whether the iterator has this parameter, and it is not None.
  bool has(std::string_view name) const;
  bool boolean(std::string_view name) const { return values_[name].boolean(); }
  int integer(std::string_view name) const { return static_cast<int>(values_[name].integer()); }
  float number(std::string_view name) const { return static_cast<float>(values_[name].number()); }
  const std::string& string(std::string_view name) const { return values_[name].string(); }
  Shape shape(std::string_view name) const;
  std::vector<float> numbers(std::string_view name) const;

  /// These also check the value's range.
  int integer(std::string_view name, int lowest, int highest) const;
  float number(std::string_view name, double lowest, double highest) const;
  /// The position of the value among `supported`.
  std::size_t choice(std::string_view name, const std::vector<std::string>& supported) const;

  /// The items of a list that semicolons separate.
  std::vector<std::string> paths(std::string_view name) const;

 private:
  Options values_;
};

}  // namespace feedline::compat::mxnet

#include "compat/dali/parameter.h"

namespace feedline::compat::dali {

Parameter flag(const char* name, bool default_value) {
  return {name, Parameter::Kind::flag, default_value};
}

Parameter integer(const char* name, const Value& default_value) {
  return {name, Parameter::Kind::integer, default_value};
}

Parameter number(const char* name, const Value& default_value) {
  return {name, Parameter::Kind::number, default_value};
}

Parameter integers(const char* name, const std::vector<int>& default_value) {
  return {name, Parameter::Kind::integers, default_value};
}

Parameter numbers(const char* name, const std::vector<double>& default_value) {
  return {name, Parameter::Kind::numbers, default_value};
}

Parameter word(const char* name, const char* default_value) {
  return {name, Parameter::Kind::word, default_value};
}

Parameter output_type(const Value& default_value) {
  return {"dtype", Parameter::Kind::dtype, default_value};
}

Parameters operator+(Parameters first, const Parameters& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace feedline::compat::dali

#include "options.h"

#include <feedline/argument.h>
#include <feedline/cuda.h>

#include <algorithm>

#include "core/choose.h"

namespace feedline::c {

Options to_options(fl_options options) {
  Named<std::size_t> positions;
  std::vector<Value::List> values;
  for (; options != nullptr && options[0] != nullptr; options += 2) {
    if (options[1] == nullptr)
      throw OptionError(std::string("option '") + options[0] + "' has no value");
    if (!positions.contains(options[0])) {
      positions.append(options[0], values.size());
      values.emplace_back();
    }
    values[positions[options[0]]].emplace_back(options[1]);
  }
  Options result;
  for (const auto& [name, position] : positions)
    result.append(name, values[position].size() == 1 ? values[position][0] : values[position]);
  return result;
}

Value parsed(const Value& value) {
  if (!value.is<std::string>()) return value;
  try {
    return parse_json(value.string());
  } catch (const OptionError&) {
    return value;  // The caller says what it expected.
  }
}

void convert(const Value& value, bool& out) {
  const Value word = parsed(value);
  out = word == 1 || (word != 0 && word.boolean());
}

void convert(const Value& value, double& out) { out = parsed(value).number(); }
void convert(const Value& value, std::string& out) { out = value.string(); }

void convert(const Value& value, std::vector<std::string>& out) {
  out = value.is<std::string>() ? std::vector{value.string()} : value.strings();
}

void convert(const Value& value, Shuffle& out) {
  if (value == Value("blocks") || value == Value("chunks")) {
    out = value == Value("blocks") ? Shuffle::blocks : Shuffle::chunks;
    return;
  }
  bool shuffles = false;
  convert(value, shuffles);
  out = shuffles ? Shuffle::full : Shuffle::none;
}

void convert(const Value& value, Device& out) { out = parse_device(value.string()); }

void convert(const Value& value, Ops& out) {
  out = conversion(Of<Ops>()).read("it", parsed(value));
}

void convert(const Value& value, image::Size& out) {
  std::vector<int> sides;
  convert(value, sides);
  if (sides.empty() || sides.size() > 2)
    throw OptionError("expected one side, or a height and a width");
  out = {sides.front(), sides.back()};
}

void convert(const Value& value, Named<double>& out) {
  const Value numbers = parsed(value);
  for (const auto& [name, number] : numbers.map()) out.set(name, number.number());
}

void convert(const Value& value, std::pair<int, int>& out) {
  if (value.list().size() != 2) throw OptionError("expected a pair, got " + to_json(value));
  convert(value.list()[0], out.first);
  convert(value.list()[1], out.second);
}

std::optional<std::size_t> OptionReader::position_among(const char* name,
                                                        std::initializer_list<const char*> names) {
  std::optional<std::string> word;
  read(name, word);
  if (!word) return std::nullopt;
  return feedline::choose<std::size_t>(name, *word, names);
}

void OptionReader::finish() const {
  for (const std::string& name : given_.names()) {
    if (std::ranges::find(known_, name) == known_.end())
      detail::throw_unknown_name("option", name, known_);
  }
}

}  // namespace feedline::c

#include <fmt/core.h>

#include "commands.h"

namespace feedline::cli {

Value::Map show(const Dataset& dataset, const ShowOptions& options, const std::string& output) {
  const Sheet sheet = feedline::show(dataset, options);
  sheet.save(output);
  return {{"output", output},
          {"height", sheet.pixels.shape()[0]},
          {"width", sheet.pixels.shape()[1]},
          {"indices", sheet.indices},
          {"bad", sheet.errors}};
}

void print_show(const Value::Map& report) {
  for (const Value& error : report["bad"].list()) fmt::print("{}\n", printable(error.string()));
  fmt::print("{} shows {} samples\n", report["output"].string(), report["indices"].list().size());
}

}  // namespace feedline::cli

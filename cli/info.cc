#include <fmt/core.h>

#include "commands.h"

namespace feedline::cli {
namespace {

constexpr std::size_t kItemsShown = 6;

Value describe(const Feature& feature) {
  Value::List shape;
  for (const std::int64_t extent : feature.shape) {
    Value& item = shape.emplace_back();
    if (extent != kVariable) item = extent;
  }
  return Value::Map{{"dtype", std::string(to_string(feature.dtype))}, {"shape", shape}};
}

/// JSON, with a long list or map cut short.
std::string abridged(const Value& value) {
  Value head = value;
  const bool is_list = value.is<Value::List>();
  const std::size_t count = is_list                  ? value.list().size()
                            : value.is<Value::Map>() ? value.map().size()
                                                     : 0;
  if (count > kItemsShown && is_list) {
    head = Value::List(value.list().begin(), value.list().begin() + kItemsShown);
  } else if (count > kItemsShown) {
    Value::Map first;
    for (std::size_t i = 0; i < kItemsShown; ++i)
      first.append(value.map().at(i).name, value.map().at(i).value);
    head = first;
  }
  return to_json(head) +
         (count > kItemsShown ? fmt::format(" and {} more", count - kItemsShown) : "");
}

}  // namespace

Value::Map info(const std::string& format, const Dataset& dataset) {
  Value::Map fields;
  for (const auto& [name, feature] : dataset.schema()) fields.append(name, describe(feature));
  return {{"format", format},
          {"samples", dataset.size()},
          {"first", dataset.size() > 0 ? Value(dataset.source(0)) : Value()},
          {"fields", fields},
          {"metadata", dataset.metadata()}};
}

void print_info(const Value::Map& report) {
  fmt::print("format    {}\nsamples   {}\n", report["format"].string(),
             report["samples"].integer());
  if (!report["first"].is_null()) fmt::print("first     {}\n", report["first"].string());
  fmt::print("fields\n");
  for (const auto& [name, field] : report["fields"].map()) {
    Shape shape;
    for (const Value& extent : field.map()["shape"].list())
      shape.push_back(extent.is_null() ? kVariable : extent.integer());
    fmt::print("  {:<15} {} {}\n", printable(name), field.map()["dtype"].string(),
               to_string(shape));
  }
  if (!report["metadata"].map().empty()) fmt::print("metadata\n");
  for (const auto& [key, value] : report["metadata"].map())
    fmt::print("  {:<15} {}\n", printable(key), printable(abridged(value)));
}

}  // namespace feedline::cli

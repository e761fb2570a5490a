#include <feedline/error.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "commands.h"

namespace feedline::cli {
namespace {

constexpr std::ptrdiff_t kClassesAtEachEnd = 10;

std::string range(double low, double high) {
  return low == high ? fmt::format("{:.7g}", low) : fmt::format("{:.7g} to {:.7g}", low, high);
}

std::string range(const Value& pair) {
  return range(pair.list()[0].number(), pair.list()[1].number());
}

std::string describe_sizes(const Value::Map& sizes) {
  std::vector<std::string> extents;
  for (std::size_t axis = 0; axis < sizes["smallest"].list().size(); ++axis) {
    const std::int64_t low = sizes["smallest"].list()[axis].integer();
    const std::int64_t high = sizes["largest"].list()[axis].integer();
    extents.push_back(low == high ? std::to_string(low) : fmt::format("{} to {}", low, high));
  }
  if (sizes.contains("values")) return "values " + range(sizes["values"]);
  std::string text = sizes["kind"].string();
  if (!extents.empty()) text += fmt::format(" ({})", fmt::join(extents, ", "));
  if (!sizes.contains("seconds")) return text;
  std::vector<std::int64_t> rates;
  for (const Value& rate : sizes["sample_rates"].list()) rates.push_back(rate.integer());
  const Value::List& seconds = sizes["seconds"].list();
  return fmt::format("{} at {} Hz, {:.2f} to {:.2f} s, {:.3g} hours in all", text,
                     fmt::join(rates, ", "), seconds[0].number(), seconds[1].number(),
                     sizes["total_seconds"].number() / 3600);
}

/// Of many, the largest and the smallest.
void print_classes(const std::string& field, Value::List classes) {
  fmt::print("{} {} in {}\n", classes.size(), classes.size() == 1 ? "class" : "classes", field);
  const std::ptrdiff_t hidden = std::ssize(classes) - (2 * kClassesAtEachEnd);
  if (hidden > 1) {
    std::ranges::stable_sort(classes, std::greater(),
                             [](const Value& entry) { return entry.map()["count"].integer(); });
  }
  for (std::ptrdiff_t i = 0; i < std::ssize(classes); ++i) {
    if (i == kClassesAtEachEnd && hidden > 1) {
      fmt::print("  {:>9}  {} more, which --json lists\n", "...", hidden);
      i += hidden;
    }
    const Value::Map& entry = classes[i].map();
    fmt::print("  {:>9}  {}  {}\n", entry["count"].integer(), entry["label"].integer(),
               entry["name"].is_null() ? "" : printable(entry["name"].string()));
  }
}

}  // namespace

std::string printable(std::string text) { return Error(std::move(text)).what(); }

void print_check(const Value::Map& report) {
  fmt::print("fields\n");
  for (const auto& [field, groups] : report["fields"].map()) {
    for (const Value& group : groups.list()) {
      const std::string share =
          groups.list().size() > 1 ? fmt::format("{} of ", group.map()["samples"].integer()) : "";
      fmt::print("  {:<15} {}{}\n", printable(field), share, describe_sizes(group.map()));
    }
  }
  for (const auto& [field, classes] : report["classes"].map())
    print_classes(printable(field), classes.list());
  const Value::List& outside = report["outside"].list();
  if (!outside.empty()) fmt::print("boxes outside their image\n");
  for (const Value& sample : outside) {
    const Value::Map& found = sample.map();
    fmt::print("  {:>9}  {}: rows {} of '{}'\n", found["index"].integer(),
               printable(found["source"].string()), to_json(found["rows"]),
               printable(found["field"].string()));
  }
  const Value::List& bad = report["bad"].list();
  if (!bad.empty()) fmt::print("bad samples\n");
  for (const Value& sample : bad) {
    fmt::print("  {:>9}  {}\n", sample.map()["index"].integer(),
               printable(sample.map()["error"].string()));
  }
  fmt::print("{} of {} samples are bad\n", bad.size(), report["samples"].integer());
}

}  // namespace feedline::cli

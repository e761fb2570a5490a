#include "formats/registry/registry.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/fork.h"
#include "core/text.h"
#include "formats/registry/built_in.h"

namespace feedline {
namespace {

/// Formats that people ask for, and that no reader takes.
constexpr auto kUnreadFormats = std::to_array<std::string_view>({"avro", "lance", "mds", "orc"});

/// Guarded by the mutex of `Format`.
std::vector<Format>& registry() {
#define FEEDLINE_MAKE(name) name##_format(),
  static auto* const all = new std::vector<Format>{FEEDLINE_FORMATS(FEEDLINE_MAKE)};
#undef FEEDLINE_MAKE
  return *all;
}

}  // namespace

void register_format(Format format) {
  require(!format.name.empty() && format.open, "a format needs a name and an open function");
  const std::scoped_lock lock(fork_safe_mutex<Format>());
  for (const Format& known : registry()) {
    require(known.name != format.name, "there already is a format '{}'", format.name);
  }
  registry().insert(registry().begin(), std::move(format));
}

std::vector<Format> formats() {
  const std::scoped_lock lock(fork_safe_mutex<Format>());
  return registry();
}

Format find_format(std::string_view name) {
  const std::vector<Format> all = formats();
  const auto found = std::ranges::find(all, name, &Format::name);
  if (found != all.end()) return *found;

  const std::string lower = to_lower(name);
  std::vector<std::string> known;
  for (const Format& format : all) {
    require(std::ranges::count(format.other_names, lower) == 0,
            "unknown format '{}': such data is read with format='{}'", name, format.name);
    known.push_back(format.name);
  }
  require(
      std::ranges::count(kUnreadFormats, lower) == 0,
      "unknown format '{}': Feedline has no reader for it. readers.python takes any object that "
      "reads it (known: {})",
      name, fmt::join(known, ", "));
  detail::throw_unknown_name("format", name, known);
}

}  // namespace feedline

#include <feedline/config.h>
#include <feedline/format.h>

#include "core/error.h"
#include "core/fork.h"
#include "core/options.h"
#include "media/signature.h"
#include "readers/file/format.h"
#include "storage/file.h"
#include "storage/patterns.h"

namespace feedline {
namespace {

constexpr std::int64_t kProbeBytes = 4096;

/// In the order of detection. `file` takes any folder, so it comes last.
std::vector<Format>& registry() {
  static auto* const all = new std::vector<Format>{
      file_format(),
  };
  return *all;
}

std::vector<std::string> format_names(const std::vector<Format>& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Format& format : all) names.push_back(format.name);
  return names;
}

Format find_format(std::string_view name) {
  const std::vector<Format> all = formats();
  for (const Format& format : all) {
    if (format.name == name) return format;
  }
  detail::throw_unknown_name("format", name, format_names(all));
}

Format detect(const std::vector<std::string>& paths, const Options& options) {
  if (paths.empty()) {
    require(!options.empty(), "no path was given");
    return find_format("file");
  }
  Probe probe{paths.front(), storage::status(paths.front()).is_folder, {}};
  if (!probe.is_folder) probe.head = storage::File(probe.path).head(kProbeBytes);
  for (const Format& format : formats()) {
    if (format.detect && format.detect(probe)) return format;
  }
  fail<DataError>("{}: cannot tell the dataset's format: it is {}. Name one with format=",
                  probe.path, media::describe_content(probe.head));
}

Dataset open_with(const Format& format, const std::vector<std::string>& paths,
                  const Options& options) {
  configure();  // Takes in variables that were set since the last call.
  return Dataset(format.open(paths, with_context(format.name + " reader", [&] {
                               return resolve_options(format.options, options);
                             })));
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

std::string detect_format(const Paths& paths, const Options& options) {
  return detect(storage::expand_patterns(paths.patterns()), options).name;
}

Dataset open(const Paths& paths, const Options& options) {
  const std::vector<std::string> found = storage::expand_patterns(paths.patterns());
  return open_with(detect(found, options), found, options);
}

Dataset open_as(std::string_view format, const Paths& paths, const Options& options) {
  const Format named = find_format(format);
  return open_with(named, storage::expand_patterns(paths.patterns()), options);
}

}  // namespace feedline

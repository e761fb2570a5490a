#include <feedline/config.h>
#include <feedline/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/fork.h"
#include "core/options.h"
#include "media/signature.h"
#include "readers/file/format.h"
#include "readers/formats.h"
#include "readers/shard_files.h"
#include "readers/video/format.h"
#include "storage/file.h"
#include "storage/inflate.h"
#include "storage/patterns.h"

namespace feedline {
namespace {

constexpr std::int64_t kProbeBytes = 4096;
// zstd gives nothing before its first block is complete.
constexpr std::int64_t kCompressedProbeBytes = std::int64_t{132} << 10;

/// In the order of detection. The formats of text have no signature, so they come last.
std::vector<Format>& registry() {
  static auto* const all = new std::vector<Format>{
      tfrecord_format(), mxnet_format(),        webdataset_format(), numpy_format(),
      holo_format(),     idx_format(),          caffe_format(),      caffe2_format(),
      lmdb_format(),     fixed_length_format(), nemo_asr_format(),   coco_format(),
      file_format(),     sequence_format(),     video_format(),      video_resize_format(),
      csv_format(),      libsvm_format(),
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

/// A compressed file is judged by what it holds, and as it is only if that is nothing.
Probe probe_file(const std::string& path) {
  std::string head = storage::File(path).head(kCompressedProbeBytes);
  if (const auto compression = storage::sniff_compression(head);
      compression != storage::Compression::none) {
    if (std::string held = storage::inflate_head(compression, head); !held.empty())
      head = std::move(held);
  }
  return {path, false, head.substr(0, kProbeBytes)};
}

std::optional<Format> recognize(const Probe& probe) {
  for (const Format& format : formats()) {
    if (format.detect && format.detect(probe)) return format;
  }
  return std::nullopt;
}

Format detect(const std::vector<std::string>& paths, const Options& options) {
  const auto given = [&](const char* name) {
    return options.contains(name) && !options[name].is_null();
  };
  require(!paths.empty() || !options.empty(), "no path was given");
  // These options leave no doubt, whatever the files hold.
  if (given("record_bytes")) return find_format("fixed_length");
  if (given("filenames") || (given("sequence_length") && (given("file_list") || given("labels"))))
    return find_format("video");
  const char* const of_pictures = given("sequence_length") ? "sequence" : "file";
  if (paths.empty() || given("file_filters") || given("file_list") || given("files") ||
      given("labels"))
    return find_format(of_pictures);

  // An empty shard shows nothing.
  const auto telling = std::ranges::find_if(
      paths, [](const std::string& path) { return storage::status(path).size > 0; });
  const std::string& path = telling != paths.end() ? *telling : paths.front();
  if (!storage::status(path).is_folder) {
    const Probe probe = probe_file(path);
    if (auto format = recognize(probe)) return *format;
    fail<DataError>("{}: cannot tell the dataset's format: it is {}. Name one with format=", path,
                    media::describe_content(probe.head));
  }
  Format by_layout = recognize({path, true, {}}).value_or(find_format("file"));
  const std::string typical = by_layout.name == "file" ? typical_file(path) : "";
  if (by_layout.name == "file") by_layout = find_format(of_pictures);
  return typical.empty() ? by_layout : recognize(probe_file(typical)).value_or(by_layout);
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

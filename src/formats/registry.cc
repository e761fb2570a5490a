#include <feedline/config.h>
#include <feedline/format.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/fork.h"
#include "core/options.h"
#include "core/text.h"
#include "formats/file/format.h"
#include "formats/formats.h"
#include "formats/layout/contents.h"
#include "formats/layout/probe.h"
#include "formats/layout/roots.h"
#include "formats/layout/splits.h"
#include "formats/video/format.h"
#include "storage/file.h"
#include "storage/patterns.h"

namespace feedline {
namespace {

using Strings = std::vector<std::string>;

/// What other libraries call a format, and Feedline's reader for it, if there is one.
constexpr auto kOtherNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"audiofolder", "file"},
    {"image", "file"},
    {"imagefolder", "file"},
    {"audio", "file"},
    {"jpeg", "file"},
    {"jpg", "file"},
    {"png", "file"},
    {"mp3", "file"},
    {"wav", "file"},
    {"videofolder", "video"},
    {"mp4", "video"},
    {"tar", "webdataset"},
    {"wds", "webdataset"},
    {"npy", "numpy"},
    {"npz", "numpy"},
    {"rec", "mxnet"},
    {"recordio", "mxnet"},
    {"tsv", "csv"},
    {"mnist", "idx"},
    {"nemo", "nemo_asr"},
    {"svmlight", "libsvm"},
    {"arrow", ""},
    {"avro", ""},
    {"h5", ""},
    {"hdf5", ""},
    {"json", ""},
    {"jsonl", ""},
    {"nifti", ""},
    {"parquet", ""},
    {"safetensors", ""},
    {"voc", ""},
    {"yolo", ""},
    {"zarr", ""},
});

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
  for (const auto& [other, own] : kOtherNames) {
    if (other != to_lower(name)) continue;
    require(own.empty(), "unknown format '{}': such data is read with format='{}'", name, own);
    fail<OptionError>(
        "unknown format '{}': Feedline has no reader for it. readers.python takes any object that "
        "reads it (known: {})",
        name, fmt::join(format_names(all), ", "));
  }
  detail::throw_unknown_name("format", name, format_names(all));
}

bool is_given(const Options& options, std::string_view name) {
  return options.contains(name) && !options[name].is_null();
}

bool takes(const Format& format, std::string_view option) {
  return std::ranges::find(format.options, option, &OptionSpec::name) != format.options.end();
}

/// A call of `open`: finds the split that it asks for, and the format.
class Request {
 public:
  Request(const Paths& paths, const Options& options, std::optional<Format> named = std::nullopt)
      : paths_(storage::expand_patterns(paths.patterns())), named_(std::move(named)) {
    for (const auto& [name, value] : options) {
      const bool is_general =
          (name == "split" || name == "config") && !(named_ && takes(*named_, name));
      (is_general ? general_ : options_).append(name, value);
    }
    require(!is_given(general_, "config"),
            "config= does not apply: this dataset has no configurations");
    enter_split();
  }

  Format format() { return named_ ? *named_ : detect(); }

  Dataset open() {
    const Format chosen = format();
    SplitClasses classes;
    if (splits_ && takes(chosen, "classes") && !names_files()) {
      classes = splits_->classes(paths_.front(), class_filter(resolved(chosen)));
      if (!classes.names.empty() && !given("classes")) options_.set("classes", classes.names);
    }
    configure();  // Takes in variables that were set since the last call.
    Dataset dataset(chosen.open(paths_, resolved(chosen)));
    if (!classes.is_unlabelled) return dataset;
    Strings fields = dataset.schema().names();
    std::erase(fields, "label");
    return dataset.select(fields);
  }

 private:
  bool given(std::string_view name) const { return is_given(options_, name); }
  /// Then a folder is only the base of those names.
  bool names_files() const { return given("file_list") || given("files") || given("filenames"); }

  Options resolved(const Format& format) const {
    return with_context(format.name + " reader",
                        [&] { return resolve_options(format.options, options_); });
  }

  static NameFilter class_filter(const Options& options) {
    if (!options.contains("dir_filters")) return {{}, false};
    return {options["dir_filters"].strings(), options["case_sensitive_filter"].boolean()};
  }

  void enter_split() {
    const bool is_folder = paths_.size() == 1 && storage::status(paths_[0]).is_folder;
    const bool has_split = is_given(general_, "split");
    require(is_folder || !has_split,
            "split= needs one folder, which holds a folder for each split");
    const bool takes_any_folder = names_files() || (named_ && named_->name == "file");
    if (!is_folder || (takes_any_folder && !has_split)) return;
    if (!named_ && !names_files()) refuse_annotated_root(listings_, paths_[0]);
    if (!has_split) return refuse_folder_of_splits(listings_, paths_[0]);
    splits_.emplace(listings_, paths_[0]);
    paths_[0] =
        splits_->find(with_context("option 'split'", [&] { return general_["split"].string(); }));
  }

  Format detect() {
    require(!paths_.empty() || !options_.empty(), "no path was given");
    // These options leave no doubt, whatever the files hold.
    if (given("record_bytes")) return find_format("fixed_length");
    if (given("filenames") || (given("sequence_length") && (given("file_list") || given("labels"))))
      return find_format("video");
    const char* const of_images = given("sequence_length") ? "sequence" : "file";
    if (paths_.empty() || given("file_filters") || names_files() || given("labels"))
      return find_format(of_images);

    std::string path = telling_path();
    if (storage::status(path).is_folder) {
      const auto by_layout = recognize({path, true, {}});
      if (by_layout && by_layout->name != "file") return *by_layout;
      path = typical_file(listings_, path);
      if (path.empty()) return find_format(of_images);
    }
    const Probe probe = probe_file(path);
    if (auto format = recognize(probe)) return *format;
    fail_for_unknown_format(probe);
  }

  /// An empty shard shows nothing.
  const std::string& telling_path() const {
    const auto found = std::ranges::find_if(
        paths_, [](const std::string& path) { return storage::status(path).size > 0; });
    return found != paths_.end() ? *found : paths_.front();
  }

  Strings paths_;
  std::optional<Format> named_;
  /// The reader's own, and those that go with every format.
  Options options_;
  Options general_;
  Listings listings_;
  std::optional<SplitFolders> splits_;
};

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
  return Request(paths, options).format().name;
}

Dataset open(const Paths& paths, const Options& options) { return Request(paths, options).open(); }

Dataset open_as(std::string_view format, const Paths& paths, const Options& options) {
  return Request(paths, options, find_format(format)).open();
}

}  // namespace feedline

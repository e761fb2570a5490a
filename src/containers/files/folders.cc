#include "containers/files/folders.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "containers/files/filters.h"
#include "core/classes.h"
#include "core/error.h"
#include "core/text.h"
#include "storage/path.h"

namespace feedline {
namespace {

/// Files that follow one another and belong to one class, or to none.
struct Run {
  std::string class_name;
  std::int64_t count;
};

using FileTest = std::function<bool(const std::string& name)>;

class Scan {
 public:
  Scan(FileSystemPtr fs, std::string root, const Options& options, FileTest keep_file)
      : catalog_{std::move(fs), std::move(root)},
        keep_file_(std::move(keep_file)),
        keep_class_(options["dir_filters"].strings(), options["case_sensitive_filter"].boolean()) {}

  /// A file that was named is taken whatever the filters say.
  void add_file(const std::string& path) {
    const std::string name = storage::relative_to(catalog_.root, path);
    // A URL may have a query, or a spelling of its own.
    catalog_.names.push_back(storage::join(catalog_.root, name) == path ? name : path);
    add_run(storage::top_folder(storage::folder_of(name)), 1);
  }

  void add_folder(const std::string& path) {
    std::vector<storage::ScannedFolder> folders = storage::scan_tree(
        *catalog_.file_system, path,
        {[this](const std::string& name) { return keep_or_count(name); }, keep_class_});
    if (!keep_class_.is_empty()) folders.front().files = {};
    const bool has_classes =
        std::any_of(folders.begin() + 1, folders.end(),
                    [](const auto& folder) { return folder.files.size() > 0; });
    if (!has_classes) folders.resize(1);

    const std::string prefix = storage::relative_to(catalog_.root, path);
    for (storage::ScannedFolder& folder : folders) {
      // One of several flat folders is itself a class.
      const std::string_view class_name = storage::top_folder(has_classes ? folder.path : prefix);
      if (folder.files.size() > 0 || !class_name.empty()) add_run(class_name, folder.files.size());
      catalog_.names.append_folder(storage::join(prefix, folder.path), std::move(folder.files));
    }
  }

  FileCatalog finish(const Value& chosen_classes) && {
    if (catalog_.names.size() == 0) fail_for_no_files();
    refuse_loose_files();
    const LabelsByName classes =
        chosen_classes.is_null() ? sorted_classes() : parse_classes(chosen_classes);
    for (const Run& run : runs_) {
      const auto found = classes.find(run.class_name);
      require(found != classes.end() || run.class_name.empty() || run.count == 0,
              "{}: the folder '{}' is not in classes: add it, or leave it out with dir_filters",
              catalog_.root, run.class_name);
      const std::int64_t label = found != classes.end() ? found->second : 0;
      for (std::int64_t i = 0; i < run.count; ++i) catalog_.labels.push_back(label);
    }
    describe(classes);
    catalog_.is_scanned = true;
    return std::move(catalog_);
  }

 private:
  using LabelsByName = std::map<std::string, std::int64_t>;

  bool keep_or_count(const std::string& name) {
    if (keep_file_(name)) return true;
    const std::scoped_lock lock(mutex_);
    ++ignored_[to_lower(storage::extension(name))];
    return false;
  }

  void add_run(std::string_view class_name, std::int64_t count) {
    if (runs_.empty() || runs_.back().class_name != class_name) {
      runs_.push_back({std::string(class_name), 0});
    }
    runs_.back().count += count;
  }

  [[noreturn]] void fail_for_no_files() const {
    std::vector<std::string> seen;
    seen.reserve(ignored_.size());
    for (const auto& [ending, count] : ignored_) {
      seen.push_back(fmt::format("{} {}", count, ending.empty() ? "without an extension" : ending));
    }
    if (seen.empty()) fail<DataError>("{}: there are no files to read in it", catalog_.root);
    seen.resize(std::min<std::size_t>(seen.size(), 12));
    fail<DataError>("{}: no file passes file_filters; it holds {}", catalog_.root,
                    fmt::join(seen, ", "));
  }

  /// Leaving them out would lose samples, and any label for them would be a guess.
  void refuse_loose_files() const {
    const auto loose = std::ranges::find(runs_, "", &Run::class_name);
    if (loose == runs_.end() || runs_.size() == 1) return;
    std::int64_t index = 0;
    for (auto run = runs_.begin(); run != loose; ++run) index += run->count;
    fail<DataError>(
        "{}: '{}' lies beside the class folders, so it has no label. Move it, pass "
        "dir_filters='*' to read only the folders, or open a glob of the loose files",
        catalog_.root, catalog_.names[index]);
  }

  LabelsByName sorted_classes() const {
    LabelsByName classes;
    for (const Run& run : runs_) classes[run.class_name] = 0;
    classes.erase("");
    std::int64_t next = 0;
    for (auto& [name, label] : classes) label = next++;
    return classes;
  }

  static LabelsByName parse_classes(const Value& chosen) {
    LabelsByName classes;
    with_context("option 'classes'", [&] {
      if (chosen.is<Value::Map>()) {
        for (const auto& [name, label] : chosen.map()) classes[name] = label.integer();
        return;
      }
      std::int64_t next = 0;
      for (const Value& name : chosen.list()) {
        const bool fresh = name.is_null() || classes.emplace(name.string(), next).second;
        require(fresh, "{} is there twice", to_json(name));
        ++next;
      }
    });
    return classes;
  }

  void describe(const LabelsByName& classes) {
    Classes named;
    for (const auto& [name, label] : classes) named.entries.push_back({name, label});
    named.describe_in(catalog_.metadata);
    Value::Map ignored;
    for (const auto& [ending, count] : ignored_) ignored.append(ending, count);
    catalog_.metadata.append("ignored_files", ignored);
  }

  FileCatalog catalog_;
  FileTest keep_file_;
  NameFilter keep_class_;
  std::vector<Run> runs_;

  std::mutex mutex_;
  std::map<std::string, std::int64_t> ignored_;  // By extension.
};

std::unique_ptr<Scan> scan_for(const FileSystemPtr& fs, const std::vector<std::string>& paths,
                               const Options& options, FileTest keep_file) {
  const bool one_folder = paths.size() == 1 && fs->status(paths.front()).is_folder;
  auto scan = std::make_unique<Scan>(fs, one_folder ? paths.front() : storage::common_folder(paths),
                                     options, std::move(keep_file));
  storage::FolderTest is_folder(*fs);
  for (const std::string& path : paths) {
    if (is_folder(path)) {
      scan->add_folder(path);
    } else {
      scan->add_file(path);
    }
  }
  return scan;
}

/// Keeps the images or the audio, whichever there is more of: the rest are covers and previews.
std::unique_ptr<Scan> scan_for_media(const FileSystemPtr& fs, const std::vector<std::string>& paths,
                                     const Options& options) {
  const auto kind_of = [is_strict = options["case_sensitive_filter"].boolean()](
                           const std::string& name) -> std::optional<MediaKind> {
    const std::string_view ending = storage::extension(name);
    if (is_strict && ending != to_lower(ending)) return std::nullopt;
    // Browsers record speech as WebM.
    return to_lower(ending) == ".webm" ? MediaKind::audio : media_kind(name);
  };
  std::atomic<std::int64_t> images = 0;
  std::atomic<std::int64_t> audio = 0;
  auto both = scan_for(fs, paths, options, [&](const std::string& name) {
    const auto kind = kind_of(name);
    if (kind == MediaKind::image) ++images;
    if (kind == MediaKind::audio) ++audio;
    return kind == MediaKind::image || kind == MediaKind::audio;
  });
  const auto [fewer, more] = std::minmax({images.load(), audio.load()});
  if (fewer == 0) return both;
  both.reset();
  if (fewer > 1 && 2 * fewer > more) {
    fail<DataError>(
        "{}: it holds {} images and {} audio files, and either may be the samples: choose with "
        "file_filters, as in file_filters='*.wav'",
        paths.front(), images.load(), audio.load());
  }
  const MediaKind wanted = images > audio ? MediaKind::image : MediaKind::audio;
  return scan_for(fs, paths, options,
                  [kind_of, wanted](const std::string& name) { return kind_of(name) == wanted; });
}

}  // namespace

FileCatalog scan_folders(const FileSystemPtr& fs, const std::vector<std::string>& paths,
                         const Options& options) {
  const Value& filters = options["file_filters"];
  const std::unique_ptr<Scan> scan =
      filters.is_null()
          ? scan_for_media(fs, paths, options)
          : scan_for(fs, paths, options,
                     NameFilter(filters.strings(), options["case_sensitive_filter"].boolean()));
  return std::move(*scan).finish(options["classes"]);
}

}  // namespace feedline

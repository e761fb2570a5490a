#include "formats/file/format.h"

#include "containers/filters.h"
#include "containers/signature.h"
#include "core/error.h"
#include "formats/file/folders.h"
#include "formats/file/list.h"
#include "formats/file/reader.h"
#include "storage/file.h"
#include "storage/path.h"
#include "storage/path_guard.h"

namespace feedline {
namespace {

using Strings = std::vector<std::string>;

constexpr std::int64_t kListHeadBytes = 4096;
constexpr std::int64_t kNamesInspected = 100;

Labels parse_labels(const Value::List& given) {
  const auto number = [](const Value& value) {
    return value.is<std::int64_t>() ? Labels::Number(value.integer()) : value.number();
  };
  Labels labels;
  for (const Value& label : given) {
    std::vector<Labels::Number> numbers;
    if (label.is<Value::List>()) {
      labels.declare_vectors();
      for (const Value& item : label.list()) numbers.push_back(number(item));
    } else {
      numbers.push_back(number(label));
    }
    labels.push_back(numbers);
  }
  return labels;
}

FileCatalog from_list(const std::string& list, const std::string& root, const Options& options) {
  FileCatalog catalog{root.empty() ? std::string(storage::folder_of(storage::absolute(list)))
                                   : root};
  read_file_list(list, catalog, {.trust_paths = options["trust_paths"].boolean()});
  return catalog;
}

/// A lone text file is a list, unless it is named like a sample.
bool is_list(const Strings& paths) {
  if (paths.size() != 1 || storage::status(paths[0]).is_folder) return false;
  const std::string_view ending = storage::extension(paths[0]);
  return ending == ".txt" || ending == ".csv" || ending == ".tsv" || ending == ".lst" ||
         (!has_known_extension(paths[0]) &&
          looks_like_file_list(storage::File(paths[0]).head(kListHeadBytes)));
}

FileCatalog make_catalog(Strings paths, const Options& options) {
  const auto given = [&](const char* name) { return !options[name].is_null(); };
  require(!given("files") || !given("file_list"), "give files or file_list, not both");
  std::string root = given("file_root") ? storage::absolute(options["file_root"].string()) : "";

  if (given("files") || given("file_list")) {
    require(paths.size() + (root.empty() ? 0 : 1) <= 1,
            "with files or file_list, give one folder: as the path or as file_root");
    if (!paths.empty()) root = paths[0];
    require(!given("classes"), "classes applies only to class folders");
    if (given("files")) {
      return catalog_of_names(storage::absolute(root), options["files"].strings(),
                              options["labels"]);
    }
    require(!given("labels"), "labels goes with files; a file_list holds its own");
    return from_list(options["file_list"].string(), root, options);
  }
  if (given("labels")) {
    storage::FolderTest is_folder;
    for (const std::string& path : paths) {
      require(!is_folder(path), "labels goes with files, but {} is a folder", path);
    }
    return catalog_of_names("/", paths, options["labels"]);
  }
  if (is_list(paths)) return from_list(paths[0], root, options);
  if (!root.empty()) paths.push_back(root);
  require(!paths.empty(), "give a path, file_root, file_list or files");
  require(root.empty() || paths.size() == 1,
          "give the folder as the path or as file_root, not both");
  return scan_folders(paths, options);
}

std::string field_for(const FileNames& names) {
  std::int64_t audio_lead = 0;
  for (std::int64_t i = 0; i < std::min(names.size(), kNamesInspected); ++i) {
    const auto kind = media_kind(names[i]);
    audio_lead += int{kind == MediaKind::audio} - int{kind == MediaKind::image};
  }
  return audio_lead > 0 ? "audio" : "image";
}

}  // namespace

FileCatalog catalog_of_names(const std::string& root, const Strings& names, const Value& labels) {
  FileCatalog catalog{root};
  for (const std::string& name : names) {
    require(name.find('\0') == std::string::npos, "a file's name must not hold a NUL byte");
    catalog.names.push_back(name);
  }
  if (labels.is_null()) {
    for (std::int64_t index = 0; index < std::ssize(names); ++index)
      catalog.labels.push_back(index);
    return catalog;
  }
  with_context("option 'labels'", [&] {
    require(labels.list().size() == names.size(), "there are {} labels for {} files",
            labels.list().size(), names.size());
    catalog.labels = parse_labels(labels.list());
  });
  return catalog;
}

Format file_format() {
  using enum OptionType;
  return {
      .name = "file",
      .summary =
          "One sample per file: class folders, a flat folder, or a list of names and labels.",
      .options =
          {
              {"file_root", path, {}, "The folder to scan, or the base of relative names."},
              {"file_list", path, {}, "A text file with a name and its labels on each line."},
              storage::trust_paths_option(),
              {"files", strings, {}, "The files' names, in place of scanning."},
              {"labels",
               json,
               {},
               "A number or a vector for each of files. By default its position."},
              {"file_filters",
               strings,
               {},
               "Globs on the names of scanned files. By default the images, or the audio."},
              {"dir_filters", strings, Value::List{}, "Globs on the names of class folders."},
              {"case_sensitive_filter", boolean, false, "Whether the filters tell A from a."},
              {"classes", json, {}, "Class names in label order, or a map from name to label."},
              {"field",
               string,
               {},
               "The field that holds a file's bytes. By default image or audio."},
          },
      .detect =
          [](const Probe& probe) {
            return probe.is_folder || has_known_extension(probe.path) ||
                   media::image_format(probe.head) || looks_like_file_list(probe.head);
          },
      .open =
          [](const Strings& paths, const Options& options) {
            FileCatalog catalog = make_catalog(paths, options);
            const Value& named = options["field"];
            const std::string field = named.is_null() ? field_for(catalog.names) : named.string();
            return make_file_reader(std::move(catalog), field);
          },
  };
}

}  // namespace feedline

#include "containers/files/filters.h"
#include "containers/files/folders.h"
#include "containers/files/list.h"
#include "containers/files/reader.h"
#include "containers/layout/splits.h"
#include "containers/signature.h"
#include "core/error.h"
#include "formats/registry/built_in.h"
#include "storage/path.h"
#include "storage/path_guard.h"

namespace feedline {
namespace {

using Strings = std::vector<std::string>;

constexpr std::int64_t kListHeadBytes = 4096;
constexpr std::int64_t kNamesInspected = 100;

FileCatalog from_list(const OpenRequest& request, const std::string& list,
                      const std::string& root) {
  FileCatalog catalog{
      request.file_system,
      root.empty() ? std::string(storage::folder_of(storage::absolute(list))) : root};
  read_file_list(list, catalog, {.trust_paths = request.options["trust_paths"].boolean()});
  return catalog;
}

/// A lone text file is a list, unless it is named like a sample.
bool is_list(const FileSystem& fs, const Strings& paths) {
  if (paths.size() != 1 || fs.status(paths[0]).is_folder) return false;
  const std::string_view ending = storage::extension(paths[0]);
  return ending == ".txt" || ending == ".csv" || ending == ".tsv" || ending == ".lst" ||
         (!has_known_extension(paths[0]) &&
          looks_like_file_list(fs.open(paths[0])->head(kListHeadBytes)));
}

FileCatalog make_catalog(const OpenRequest& request) {
  const FileSystemPtr& fs = request.file_system;
  const Options& options = request.options;
  Strings paths = request.paths;
  const auto given = [&](const char* name) { return !options[name].is_null(); };
  require(!given("files") || !given("file_list"), "give files or file_list, not both");
  std::string root = given("file_root") ? storage::absolute(options["file_root"].string()) : "";

  if (given("files") || given("file_list")) {
    require(paths.size() + (root.empty() ? 0 : 1) <= 1,
            "with files or file_list, give one folder: as the path or as file_root");
    if (!paths.empty()) root = paths[0];
    require(!given("classes"), "classes applies only to class folders");
    if (given("files")) {
      return catalog_of_names(fs, storage::absolute(root), options["files"].strings(),
                              options["labels"]);
    }
    require(!given("labels"), "labels goes with files; a file_list holds its own");
    return from_list(request, options["file_list"].string(), root);
  }
  if (given("labels")) {
    storage::FolderTest is_folder(*fs);
    for (const std::string& path : paths) {
      require(!is_folder(path), "labels goes with files, but {} is a folder", path);
    }
    return catalog_of_names(fs, "/", paths, options["labels"]);
  }
  if (is_list(*fs, paths)) return from_list(request, paths[0], root);
  if (!root.empty()) paths.push_back(root);
  require(!paths.empty(), "give a path, file_root, file_list or files");
  require(root.empty() || paths.size() == 1,
          "give the folder as the path or as file_root, not both");
  return scan_folders(fs, paths, options);
}

std::string field_for(const FileNames& names) {
  std::int64_t audio_lead = 0;
  for (std::int64_t i = 0; i < std::min(names.size(), kNamesInspected); ++i) {
    const auto kind = media_kind(names[i]);
    audio_lead += int{kind == MediaKind::audio} - int{kind == MediaKind::image};
  }
  return audio_lead > 0 ? "audio" : "image";
}

std::shared_ptr<const Reader> open_files(const OpenRequest& request) {
  FileCatalog catalog = make_catalog(request);
  const Value& named = request.options["field"];
  const std::string field = named.is_null() ? field_for(catalog.names) : named.string();
  return make_file_reader(std::move(catalog), field);
}

int claim_files(const Probe& probe) {
  const bool fits = has_known_extension(probe.path) || media::image_format(probe.head) ||
                    looks_like_file_list(probe.head);
  return fits && !probe.is_folder ? claims::content : claims::none;
}

int claim_file_options(const Options& given) {
  // As a map, `files` is the option of tables.
  const bool has_names = is_given(given, "files") && !given["files"].is<Value::Map>();
  const bool is_meant = has_names || any_given(given, {"file_list", "labels", "file_filters"});
  return is_meant ? claims::certain : claims::fallback;
}

}  // namespace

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
      .open = with_split_classes(open_files),
      .claim = claim_files,
      .claim_options = claim_file_options,
      .other_names = {"audio", "audiofolder", "image", "imagefolder", "jpeg", "jpg", "mp3", "png",
                      "wav"},
      .file_list_options = {"file_list", "files"},
      .root_option = "file_root",
      .takes_any_folder = true,
  };
}

}  // namespace feedline

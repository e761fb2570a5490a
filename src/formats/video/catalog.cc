#include "formats/video/catalog.h"

#include <algorithm>
#include <cmath>

#include "containers/files/filters.h"
#include "containers/files/folders.h"
#include "containers/files/list.h"
#include "core/error.h"
#include "core/text.h"
#include "storage/path.h"

namespace feedline {
namespace {

using Strings = std::vector<std::string>;

constexpr std::int64_t kHeadBytes = 4096;

bool has_video_ending(std::string_view name) { return media_kind(name) == MediaKind::video; }

bool has_video_signature(std::string_view head) {
  const std::string_view brand = head.size() >= 12 ? head.substr(4, 8) : "";
  return brand == "ftypisom" || brand.starts_with("ftypmp4") || brand.starts_with("ftypqt") ||
         brand.ends_with("AVI ") || head.starts_with("\x1A\x45\xDF\xA3");
}

/// Whether a text's first lines name a video.
bool names_videos(std::string_view head) {
  if (head.find('\0') != std::string_view::npos || head.starts_with('{')) return false;
  for (head = head.substr(0, 1024); !head.empty();) {
    const std::string_view word = head.substr(0, head.find_first_of(" \t,;\"\r\n"));
    if (has_video_ending(word)) return true;
    head.remove_prefix(std::min(word.size() + 1, head.size()));
  }
  return false;
}

bool is_list(const FileSystem& fs, const Strings& paths) {
  if (paths.size() != 1 || fs.status(paths[0]).is_folder || has_video_ending(paths[0]))
    return false;
  const std::string ending = to_lower(storage::extension(paths[0]));
  return ending == ".txt" || ending == ".csv" || ending == ".tsv" || ending == ".lst" ||
         names_videos(fs.open(paths[0])->head(kHeadBytes));
}

Excerpt excerpt_of(std::span<const double> times) {
  const Excerpt excerpt{times[0], times[1]};
  if (!std::isfinite(excerpt.start) || !std::isfinite(excerpt.end))
    fail<DataError>("its start and its end must be finite");
  if (excerpt.end > 0 && excerpt.start >= excerpt.end)
    fail<DataError>("its start, {:g}, is not before its end, {:g}", excerpt.start, excerpt.end);
  return excerpt;
}

/// A name that states a unit counts only if that is the unit in use.
std::vector<ColumnNames> time_columns(bool in_frames) {
  if (in_frames) {
    return {{"start", "begin", "from", "startframe", "framestart"},
            {"end", "stop", "to", "endframe", "frameend", "stopframe"}};
  }
  return {{"start", "begin", "from", "starttime", "timestart", "startsec", "startseconds"},
          {"end", "stop", "to", "endtime", "timeend", "endsec", "endseconds", "stoptime"}};
}

VideoCatalog from_list(const FileSystemPtr& fs, const std::string& list, const std::string& root,
                       const Options& options) {
  VideoCatalog catalog{
      {fs, root.empty() ? std::string(storage::folder_of(storage::absolute(list))) : root}};
  read_file_list(list, catalog.files,
                 {.trust_paths = options["trust_paths"].boolean(),
                  .has_known_extension = has_video_ending,
                  .extras = time_columns(options["file_list_frame_num"].boolean()),
                  .take_extras = [&](std::span<const double> times) {
                    catalog.excerpts.push_back(excerpt_of(times));
                  }});
  return catalog;
}

VideoCatalog from_names(const FileSystemPtr& fs, const std::string& root, const Strings& names,
                        const Value& labels) {
  require(!names.empty(), "filenames is empty");
  // As in DALI, an empty list of labels numbers the files.
  const bool numbered = labels.is_null() || labels == Value(Value::List{});
  return {catalog_of_names(fs, root, names, numbered ? Value() : labels)};
}

}  // namespace

VideoCatalog list_videos(const OpenRequest& request) {
  const FileSystemPtr& fs = request.file_system;
  const Strings& paths = request.paths;
  const Options& options = request.options;
  const auto given = [&](const char* name) { return !options[name].is_null(); };
  Strings roots = paths;
  if (given("file_root")) roots.push_back(storage::absolute(options["file_root"].string()));
  const bool path_is_list = !given("filenames") && !given("file_list") && is_list(*fs, paths);
  if (path_is_list) roots.erase(roots.begin());

  if (path_is_list || given("filenames") || given("file_list")) {
    require(!given("filenames") || !given("file_list"), "give filenames or file_list, not both");
    require(roots.size() <= 1, "a list of videos takes one folder: as the path or as file_root");
    require(!given("classes"), "classes applies only to class folders");
    const std::string root = roots.empty() ? "" : roots[0];
    if (given("filenames"))
      return from_names(fs, storage::absolute(root), options["filenames"].strings(),
                        options["labels"]);
    require(!given("labels"), "labels goes with filenames; a list holds its own");
    return from_list(fs, path_is_list ? paths[0] : options["file_list"].string(), root, options);
  }
  require(paths.empty() == given("file_root"),
          "give one of a path, file_root, file_list and filenames");
  if (!given("labels")) return {scan_folders(fs, roots, options)};
  for (const std::string& path : roots)
    require(!fs->status(path).is_folder, "labels goes with files, but {} is a folder", path);
  return from_names(fs, "/", roots, options["labels"]);
}

bool looks_like_videos(const Probe& probe) {
  if (probe.is_folder) return false;
  const std::string ending = to_lower(storage::extension(probe.path));
  // Audio comes in the same containers, and a table may have a column of names.
  if (media_kind(probe.path) == MediaKind::audio || ending == ".csv" || ending == ".tsv")
    return false;
  return has_video_ending(probe.path) || has_video_signature(probe.head) ||
         (names_videos(probe.head) && !looks_like_file_list(probe.head));
}

}  // namespace feedline

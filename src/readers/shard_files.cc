#include "readers/shard_files.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "readers/file/filters.h"
#include "storage/file.h"
#include "storage/listing.h"
#include "storage/path.h"

namespace feedline {
namespace {

constexpr int kMostFoldersSeen = 32;

bool is_side_file(std::string_view name) {
  const std::string lower = to_lower(name);
  return storage::is_hidden(name) || name.starts_with('_') || lower.starts_with("readme") ||
         lower.starts_with("license") || lower == "lock.mdb" || lower == "property" ||
         lower == "thumbs.db" ||
         has_ending(name, {".idx", ".index", ".lst", ".json", ".txt", ".md", ".yaml", ".pbtxt",
                           ".crc", ".parquet", ".py"});
}

/// False on meeting a picture or a sound.
bool look_into(const std::string& folder, int& folders_left, std::string& found) {
  const storage::Listing listing = storage::list_folder(folder);
  for (const std::string& name : listing.files) {
    if (is_side_file(name)) continue;
    if (has_known_extension(name)) return false;
    // A table beside other data holds its labels.
    const bool is_better = found.empty() || (has_ending(found, {".csv", ".tsv"}) &&
                                             !has_ending(name, {".csv", ".tsv"}));
    const std::string path = storage::join(folder, name);
    if (is_better && storage::find_status(path).value_or(storage::Status{}).size > 0) found = path;
  }
  return std::ranges::all_of(listing.folders, [&](const std::string& name) {
    if (storage::is_hidden(name) || folders_left == 0) return true;
    --folders_left;
    return look_into(storage::join(folder, name), folders_left, found);
  });
}

}  // namespace

bool has_ending(std::string_view name, std::initializer_list<std::string_view> endings) {
  std::string ending = to_lower(storage::extension(name));
  if (ending == ".gz" || ending == ".zst")
    ending = to_lower(storage::extension(storage::without_extension(name)));
  return std::ranges::find(endings, ending) != endings.end();
}

std::vector<std::string> shard_files(const std::vector<std::string>& paths,
                                     std::initializer_list<std::string_view> endings) {
  return shard_files(paths, [&](const std::string& name) {
    return endings.size() == 0 ? !is_side_file(name) : has_ending(name, endings);
  });
}

std::vector<std::string> shard_files(const std::vector<std::string>& paths,
                                     const std::function<bool(const std::string&)>& is_shard) {
  require(!paths.empty(), "no path was given");
  std::vector<std::string> files;
  storage::FolderTest is_folder;
  for (const std::string& path : paths) {
    if (!is_folder(path)) {
      files.push_back(path);
      continue;
    }
    const std::size_t before = files.size();
    for (const auto& folder :
         storage::scan_tree(path, {is_shard, [](const auto&) { return true; }})) {
      const std::string prefix = storage::join(path, folder.path);
      for (std::int64_t i = 0; i < folder.files.size(); ++i)
        files.push_back(storage::join(prefix, folder.files[i]));
    }
    if (files.size() == before) fail<DataError>("{}: it holds no file of this format", path);
  }
  return files;
}

std::string typical_file(const std::string& folder) {
  std::string found;
  int folders_left = kMostFoldersSeen;
  return look_into(folder, folders_left, found) ? found : "";
}

}  // namespace feedline

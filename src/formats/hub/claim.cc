#include "formats/hub/claim.h"

#include <algorithm>

#include "containers/layout/contents.h"
#include "containers/layout/split_names.h"
#include "containers/shard_files.h"
#include "containers/table/hub_features.h"
#include "formats/hub/card.h"
#include "formats/hub/repository.h"
#include "formats/registry/claims.h"
#include "storage/capabilities.h"
#include "storage/path.h"

namespace feedline::hub {
namespace {

bool is_table_name(const std::string& name) {
  return has_ending(name, {".parquet", ".arrow", ".jsonl", ".ndjson", ".json"}) &&
         !is_json_note(name);
}

class RepositorySigns {
 public:
  explicit RepositorySigns(const Probe& folder)
      : fs_(*folder.file_system), path_(folder.path), top_(*folder.listing), listings_(fs_) {
    listings_.note(path_, top_);
  }

  bool is_saved_or_cached() const {
    return has_file("dataset_dict.json") ||
           (has_file("state.json") && has_file("dataset_info.json")) ||
           (storage::base_name(path_).starts_with("datasets--") &&
            std::ranges::count(top_.folders, "snapshots") > 0);
  }

  bool has_configs() const {
    if (!has_file("README.md")) return false;
    const Value card = parse_card(fs_.open(storage::join(path_, "README.md"))->contents());
    return std::ranges::any_of(as_list(table::member_of(card, "configs")), &Value::is<Value::Map>);
  }

  /// With those, reading all of its tables would mix the splits.
  bool has_splits_in_names() {
    if (!split_names(top_.folders).empty()) return false;
    const std::vector<Format> known = formats();
    const auto recognize = [&](const Probe& file) {
      const Format* found = highest_claim(known, file).format;
      return found != nullptr ? found->name : "";
    };
    const std::string typical = typical_file(listings_, recognize, path_);
    if (!is_table_name(typical) ||
        !is_among(recognize(probe_file(fs_, typical)), {"parquet", "arrow", "jsonl"}))
      return false;
    const std::string folder(storage::folder_of(typical));
    return std::ranges::any_of(listings_.of(folder).files, [&](const std::string& name) {
      const std::string relative = storage::relative_to(path_, storage::join(folder, name));
      return is_table_name(name) &&
             (!splits_named_in(relative).empty() || numbered_split(relative));
    });
  }

  bool has_folder_metadata() {
    std::vector<std::string> folders = {path_};
    for (const std::string& name : split_names(top_.folders))
      folders.push_back(storage::join(path_, name));
    if (std::ranges::count(top_.folders, "data") > 0) {
      const std::string data = storage::join(path_, "data");
      folders.push_back(data);
      for (const std::string& name : split_names(listings_.of(data).folders))
        folders.push_back(storage::join(data, name));
    }
    return std::ranges::any_of(folders, [&](const std::string& folder) {
      const std::vector<std::string>& files = listings_.of(folder).files;
      const auto table = std::ranges::find_if(files, is_folder_metadata);
      if (table == files.end() || !holds_media(listings_, folder)) return false;
      return table->ends_with(".parquet") ||
             probe_file(fs_, storage::join(folder, *table)).head.find("file_name") !=
                 std::string::npos;
    });
  }

 private:
  bool has_file(std::string_view name) const {
    return std::ranges::binary_search(top_.files, name);
  }

  const FileSystem& fs_;
  const std::string& path_;
  const Listing& top_;
  Listings listings_;
};

}  // namespace

int claim_repository(const Probe& probe) {
  if (!probe.is_folder) return claims::none;
  RepositorySigns signs(probe);
  if (signs.is_saved_or_cached()) return claims::signature;
  if (signs.has_folder_metadata()) return claims::content;
  // YOLO's, VOC's and COCO's roots may be repositories too, and say more.
  const bool is_root = probe.path == storage::repository_of(probe.path) ||
                       storage::base_name(storage::folder_of(storage::folder_of(probe.path)))
                           .starts_with("datasets--");
  return is_root || signs.has_configs() || signs.has_splits_in_names() ? claims::guess
                                                                       : claims::none;
}

}  // namespace feedline::hub

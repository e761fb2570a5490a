#include "formats/hub/repository.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "containers/files/filters.h"
#include "containers/layout/listings.h"
#include "containers/layout/split_names.h"
#include "containers/shard_files.h"
#include "containers/table/hub_features.h"
#include "core/error.h"
#include "core/text.h"
#include "formats/hub/card.h"
#include "storage/path.h"
#include "storage/path_guard.h"

namespace feedline::hub {
namespace {

using storage::join;
using table::member_of;

bool has_name(const Names& sorted, std::string_view name) {
  return std::ranges::binary_search(sorted, name);
}

bool is_data_file(const std::string& name) {
  if (is_json_note(name)) return false;
  return media_kind(name) || has_ending(name, {".parquet", ".arrow", ".jsonl", ".ndjson", ".json",
                                               ".csv", ".tsv", ".tar", ".zip", ".txt"});
}

/// Runs `read` on a file that describes the dataset. What is wrong with it is no fault of the
/// caller.
template <class Read>
auto with_description(const FileSystem& fs, const std::string& path, const Read& read) {
  const std::string text = fs.open(path)->contents();
  try {
    return with_context(path, [&] { return read(without_byte_order_mark(text)); });
  } catch (const OptionError& error) {
    throw DataError(error.what());
  }
}

std::string choose_whole_split(const Names& splits, const Value& wanted) {
  std::string split = choose_split(splits, wanted);
  require(!split.starts_with("partial-") || wanted == split,
          "the Hub has converted only the start of this split: say split='{}' if that will do",
          split);
  return split;
}

/// A folder of the local cache stands for the commit of its main branch.
std::string snapshot_of(const FileSystem& fs, const std::string& folder) {
  const Names folders = fs.list(folder).folders;
  if (!has_name(folders, "snapshots") || !storage::base_name(folder).starts_with("datasets--"))
    return folder;
  const std::string snapshots = join(folder, "snapshots");
  if (fs.find_status(join(folder, "refs/main"))) {
    const std::string commit(trim(fs.open(join(folder, "refs/main"))->contents()));
    return storage::PathGuard::for_relative_names(false).resolve(snapshots, commit);
  }
  const Names commits = fs.list(snapshots).folders;
  require(commits.size() == 1, "it has no main branch: open one of the folders in {}", snapshots);
  return join(snapshots, commits[0]);
}

Selection saved_to_disk(const FileSystem& fs, const std::string& folder) {
  Selection selection{folder,
                      with_description(fs, join(folder, "state.json"), [&](std::string_view text) {
                        Names files;
                        const Value state = parse_json(text);
                        for (const Value& file : member_of(state, "_data_files").list()) {
                          files.push_back(member_of(file, "filename").string());
                          storage::PathGuard::for_relative_names(false).check(folder, files.back());
                        }
                        return files;
                      })};
  if (selection.files.empty()) fail<DataError>("{}: it has no samples", folder);
  return selection;
}

class Repository {
 public:
  Repository(const FileSystem& fs, std::string root, const Listing& top) : root_(std::move(root)) {
    if (has_name(top.files, "README.md"))
      card_ = with_description(fs, join(root_, "README.md"), parse_card);
    const auto is_listed = [](const std::string& name) { return !name.starts_with("__"); };
    for (const auto& folder : storage::scan_tree(fs, root_, {is_data_file, is_listed})) {
      if (folder.path.find("/__") != std::string::npos) continue;
      for (std::int64_t i = 0; i < folder.files.size(); ++i)
        files_.push_back(join(folder.path, folder.files[i]));
    }
    std::ranges::sort(files_);
    configs_ = as_list(member_of(card_, "configs"));
    std::erase_if(configs_, [](const Value& config) { return !config.is<Value::Map>(); });
    if (configs_.empty()) configs_ = converted_configs();
  }

  Selection select(const Options& options) const {
    Selection selection{root_, {}};
    selection.config = choose_config(options["config"]);
    selection.features = card_features(card_, name_of(selection.config));
    const Named<Names> splits = splits_of(selection.config);
    for (const auto& [name, files] : splits)
      std::ranges::copy(files, std::back_inserter(selection.all_files));
    const std::string split = choose_whole_split(splits.names(), options["split"]);
    selection.files = splits[split];
    if (options["split"].is_null() && selection.config.is_null())
      refuse_left_out(selection.files, split);
    if (selection.files.empty()) fail<DataError>("no file of the split '{}' is there", split);
    add_metadata_above(selection.files);
    return selection;
  }

 private:
  static std::string name_of(const Value& config) {
    const Value& name = member_of(config, "config_name");
    return name.is<std::string>() ? name.string() : "default";
  }

  /// The Hub's own conversion has no card, and its files are CONFIG/SPLIT/0000.parquet.
  Value::List converted_configs() const {
    std::map<std::string, std::map<std::string, Value>> configs;
    for (const std::string& file : files_) {
      if (!matches_glob("*/*/[0-9][0-9][0-9][0-9].parquet", file)) return {};
      const std::string folder(storage::folder_of(file));
      const std::string split(storage::base_name(folder));
      configs[std::string(storage::top_folder(file))][split] =
          Value::Map{{"split", split}, {"path", folder + "/*"}};
    }
    Value::List all;
    for (const auto& [name, splits] : configs) {
      Value::List files;
      for (const auto& [split, entry] : splits) files.push_back(entry);
      all.emplace_back(Value::Map{{"config_name", name}, {"data_files", files}});
    }
    return all;
  }

  Value choose_config(const Value& wanted) const {
    if (configs_.empty()) {
      require(wanted.is_null() || wanted == "default",
              "config= does not apply: this dataset has no configurations");
      return {};
    }
    Names names;
    for (const Value& config : configs_) names.push_back(name_of(config));
    const auto is_meant = [&](const Value& config) {
      const Value& mark = member_of(config, "default");
      return wanted.is_null() ? mark.is<std::string>() && to_lower(mark.string()) == "true"
                              : wanted == name_of(config);
    };
    auto found = std::ranges::find_if(configs_, is_meant);
    if (found == configs_.end() && wanted.is_null())
      found =
          configs_.size() == 1 ? configs_.begin() : std::ranges::find(configs_, "default", name_of);
    if (found != configs_.end()) return *found;
    if (!wanted.is_null()) detail::throw_unknown_name("config", wanted.string(), names);
    fail<OptionError>("it has the configurations {}: choose one, as in config='{}'",
                      fmt::join(names, ", "), names[0]);
  }

  Named<Names> splits_of(const Value& config) const {
    const Value& data_dir = member_of(config, "data_dir");
    std::string base = data_dir.is<std::string>()
                           ? std::filesystem::path(data_dir.string() + '/').lexically_normal()
                           : "";
    if (base == "./" || base.starts_with('/')) base.erase(0, base.find('/') + 1);
    const auto matching = [&](const Value& globs) {
      Names found;
      for (const Value& glob : as_list(globs)) {
        if (!glob.is<std::string>()) throw DataError("README.md: a path in data_files is no text");
        std::ranges::copy_if(files_, std::back_inserter(found),
                             [&](auto& file) { return matches_glob(base + glob.string(), file); });
      }
      return without_repeats(std::move(found));
    };
    const Value& data_files = member_of(config, "data_files");
    if (data_files.is_null()) return found_below(base, matching("**"));
    Named<Names> splits;
    for (const Value& entry : as_list(data_files)) {
      const Value& split = member_of(entry, "split");
      if (split.is<std::string>()) splits.set(split.string(), matching(member_of(entry, "path")));
    }
    return splits.empty() ? Named<Names>{{"train", matching(data_files)}} : splits;
  }

  /// The rules see the names without `base`.
  static Named<Names> found_below(const std::string& base, Names files) {
    for (std::string& file : files) file.erase(0, base.size());
    Named<Names> splits;
    for (auto [name, own] : find_splits(files)) {
      for (std::string& file : own) file.insert(0, base);
      splits.append(name, std::move(own));
    }
    return splits;
  }

  /// Nobody has asked for a split, and so nobody expects some of the data to be left out.
  void refuse_left_out(const Names& own, const std::string& split) const {
    for (const std::string& file : files_) {
      require(
          storage::extension(file) != storage::extension(own[0]) || has_name(own, file),
          "the names of only some files say '{}', and not that of {}: say split='{}' for those, or "
          "name the format to read all",
          split, file, split);
    }
  }

  static Names without_repeats(Names names) {
    std::set<std::string> seen;
    std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
    return names;
  }

  /// One table at the top may describe the media of all splits.
  void add_metadata_above(Names& files) const {
    if (std::ranges::any_of(files, is_folder_metadata) || !media_kind(files[0])) return;
    for (const std::string& file : files_) {
      const std::string_view folder = storage::folder_of(file);
      if (is_folder_metadata(file) &&
          (folder.empty() || files[0].starts_with(std::string(folder) + '/')))
        files.push_back(file);
    }
  }

  std::string root_;
  Value card_;
  Names files_;
  Value::List configs_;
};

}  // namespace

bool is_folder_metadata(std::string_view name) {
  return is_among(storage::base_name(name), {"metadata.csv", "metadata.jsonl", "metadata.parquet"});
}

Selection select_files(const FileSystem& fs, const std::string& folder, const Options& options) {
  const std::string root = snapshot_of(fs, folder);
  const Listing top = fs.list(root);
  const bool has_splits = has_name(top.files, "dataset_dict.json");
  if (!has_splits &&
      !(has_name(top.files, "state.json") && has_name(top.files, "dataset_info.json")))
    return Repository(fs, root, top).select(options);

  require(options["config"].is_null(),
          "config= does not apply: this dataset has no configurations");
  require(has_splits || options["split"].is_null(), "it has no splits, so leave split= out");
  if (!has_splits) return saved_to_disk(fs, root);
  const Names splits = with_description(
      fs, join(root, "dataset_dict.json"),
      [](std::string_view text) { return member_of(parse_json(text), "splits").strings(); });
  return saved_to_disk(fs, storage::PathGuard::for_relative_names(false).resolve(
                               root, choose_split(splits, options["split"])));
}

}  // namespace feedline::hub

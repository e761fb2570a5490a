#include "containers/layout/splits.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <span>

#include "containers/files/filters.h"
#include "containers/layout/contents.h"
#include "containers/layout/split_names.h"
#include "core/error.h"
#include "core/text.h"
#include "storage/path.h"

namespace feedline {
namespace {

using FolderNames = std::vector<std::string>;

constexpr std::size_t kMostFoldersAsked = 4;

/// Its splits, if they are all that it holds. A devkit or a folder of annotations may lie beside
/// them, but one "train" among other folders is a class.
FolderNames only_splits(Listings& listings, const std::string& root) {
  const FolderNames& folders = listings.of(root).folders;
  FolderNames splits = split_names(folders);
  if (splits.size() == 1 && folders.size() > 1) return {};
  const auto any_of = [&](const FolderNames& names, const auto& holds) {
    return std::ranges::any_of(
        names, [&](const std::string& name) { return holds(listings, storage::join(root, name)); });
  };
  if (!any_of(splits, holds_samples)) return {};
  FolderNames others;
  std::ranges::set_difference(folders, splits, std::back_inserter(others));
  return any_of(others, holds_media) ? FolderNames() : splits;
}

struct SplitClasses {
  /// The class folders of all splits, sorted.
  std::vector<std::string> names;
  /// Whether this split has none, though others do.
  bool is_unlabelled = false;
};

/// A folder that holds a folder for each split.
class SplitFolders {
 public:
  /// `listings` must outlive it.
  SplitFolders(Listings& listings, std::string root);

  std::string find(const std::string& split) const;
  /// `path` is what `find` gave.
  SplitClasses classes(const std::string& path, const NameFilter& keep_class) const;

 private:
  std::string path_of(const std::string& split) const;
  bool has_classes(const std::string& path) const;

  Listings& listings_;
  std::string root_;
  std::vector<std::string> splits_;
};

SplitFolders::SplitFolders(Listings& listings, std::string root)
    : listings_(listings),
      root_(std::move(root)),
      splits_(split_names(listings.of(root_).folders)) {}

std::string SplitFolders::find(const std::string& split) const {
  if (std::ranges::binary_search(listings_.of(root_).folders, split)) return path_of(split);
  require(!splits_.empty(),
          "{}: it has no folders of splits, so leave split= out. A glob such as '{}*' chooses "
          "files by name",
          root_, split);
  return path_of(with_context(root_, [&] { return choose_split(splits_, split); }));
}

std::string SplitFolders::path_of(const std::string& split) const {
  // Archives often unpack to train/train or test/images, which is no class.
  std::string path = storage::join(root_, split);
  const Listing& listing = listings_.of(path);
  if (listing.folders.size() != 1 || std::ranges::any_of(listing.files, [](const auto& name) {
        return media_kind(name).has_value();
      }))
    return path;
  const std::string& inner = listing.folders[0];
  const bool only_wraps = inner == split || is_among(to_lower(inner), {"images", "imgs", "videos"});
  return only_wraps ? storage::join(path, inner) : path;
}

bool SplitFolders::has_classes(const std::string& path) const {
  const auto holds = holds_media(listings_, path) ? holds_media : holds_samples;
  return std::ranges::any_of(listings_.of(path).folders, [&](const std::string& name) {
    return holds(listings_, storage::join(path, name));
  });
}

SplitClasses SplitFolders::classes(const std::string& path, const NameFilter& keep_class) const {
  std::set<std::string> paths = {path};
  for (const std::string& split : splits_) {
    if (split_role(split) != "extra") paths.insert(path_of(split));
  }
  std::set<std::string> names;
  for (const std::string& split : paths) {
    if (!has_classes(split)) continue;
    std::ranges::copy_if(listings_.of(split).folders, std::inserter(names, names.end()),
                         keep_class);
  }
  return {{names.begin(), names.end()}, !names.empty() && !has_classes(path)};
}

}  // namespace

void refuse_folder_of_splits(Listings& listings, const std::string& folder) {
  const FolderNames splits = only_splits(listings, folder);
  if (!splits.empty()) {
    const auto train = std::ranges::find(splits, "train", split_role);
    fail<OptionError>(
        "{}: it holds the splits {}: choose one, as in split='{}'. If they are classes, "
        "readers.file reads them as such",
        folder, fmt::join(splits, ", "), train != splits.end() ? *train : splits[0]);
  }

  // As in Cityscapes, where gtFine and leftImg8bit each hold the splits, and are no classes.
  const FolderNames& folders = listings.of(folder).folders;
  const std::span asked(folders.data(), std::min(folders.size(), kMostFoldersAsked));
  const auto holds_splits = [&](const std::string& name) {
    return !only_splits(listings, storage::join(folder, name)).empty();
  };
  if (asked.empty() || !std::ranges::all_of(asked, holds_splits) || !holds_media(listings, folder))
    return;
  const std::string inner = storage::join(folder, asked[0]);
  fail<OptionError>(
      "{}: the splits {} lie one folder further down: open {} with split=, or a glob such as "
      "'*/{}/*'. readers.file reads the folder as it is",
      folder, fmt::join(only_splits(listings, inner), ", "), inner,
      only_splits(listings, inner)[0]);
}

std::string find_split(Listings& listings, const std::string& root, const std::string& split) {
  return SplitFolders(listings, root).find(split);
}

OpenFunction with_split_classes(OpenFunction open) {
  return [open = std::move(open)](const OpenRequest& given) {
    if (given.split_root.empty()) return open(given);
    OpenRequest request = given;
    Options& options = request.options;
    Listings listings(*request.file_system);
    const NameFilter keep_class(options["dir_filters"].strings(),
                                options["case_sensitive_filter"].boolean());
    const SplitClasses classes =
        SplitFolders(listings, request.split_root).classes(request.paths.front(), keep_class);
    if (!classes.names.empty() && options["classes"].is_null())
      options.set("classes", classes.names);
    const Dataset dataset(open(request));
    if (!classes.is_unlabelled) return dataset.reader();
    std::vector<std::string> fields = dataset.schema().names();
    std::erase(fields, "label");
    return dataset.select(fields).reader();
  };
}

}  // namespace feedline

#include <algorithm>
#include <atomic>

#include "containers/array/tree_reader.h"
#include "containers/layout/splits.h"
#include "containers/shard_files.h"
#include "core/error.h"
#include "formats/registry/built_in.h"
#include "formats/zarr/node.h"
#include "storage/capabilities.h"
#include "storage/path.h"

namespace feedline::zarr {
namespace {

constexpr int kDeepestSearch = 16;

bool is_zip_name(std::string_view name) { return has_ending(name, {".zip", ".ozx"}); }

bool is_store_name(std::string_view name) {
  if (has_ending(name, {".zip"})) name = storage::without_extension(name);
  return has_ending(name, {".zarr", ".ozx"});
}

/// `was_listed` says that a bucket need not be asked again.
bool is_store(const FileSystem& fs, const std::string& folder, bool was_listed = false) {
  return std::ranges::any_of(kMetadataNames, [&](const char* name) {
    const std::string path = storage::join(folder, name);
    return was_listed ? storage::exists_in_listed_folder(fs, path)
                      : fs.find_status(path).has_value();
  });
}

// NOLINTNEXTLINE(misc-no-recursion): at most kDeepestSearch deep.
void find_stores(Listings& listings, const std::string& folder, int depth,
                 std::vector<std::string>& found) {
  const Listing& listing = listings.of(folder);
  for (const std::string& name : listing.files) {
    if (is_zip_name(name)) found.push_back(storage::join(folder, name));
  }
  for (const std::string& name : listing.folders) {
    const std::string path = storage::join(folder, name);
    if (is_store_name(name) || is_store(listings.file_system(), path)) {
      found.push_back(path);
    } else if (depth < kDeepestSearch) {
      find_stores(listings, path, depth + 1, found);
    }
  }
}

std::vector<std::string> stores_in(const OpenRequest& request) {
  require(!request.paths.empty(), "no path was given");
  const FileSystem& fs = *request.file_system;
  Listings listings(fs);
  std::vector<std::string> stores;
  for (const std::string& path : request.paths) {
    if (std::ranges::count(kMetadataNames, storage::base_name(path)) > 0) {
      stores.push_back(storage::enclosing_folder(path));
    } else if (is_store_name(path) || !storage::has_folders(path) || !fs.status(path).is_folder ||
               is_store(fs, path)) {
      stores.push_back(path);
    } else {
      refuse_folder_of_splits(listings, path);
      const std::size_t before = stores.size();
      find_stores(listings, path, 0, stores);
      if (stores.size() == before)
        fail<DataError>("{}: it holds no Zarr: there is no zarr.json, .zarray or .zgroup", path);
    }
  }
  return stores;
}

std::shared_ptr<const Reader> open_stores(const OpenRequest& request) {
  static std::atomic<std::uint64_t> openings = 0;
  const NodeOptions options{request.options["level"].integer(), ++openings};
  require(options.level >= 0, "level must not be negative, got {}", options.level);
  return arrays::make_tree_reader(
      "zarr", request, stores_in(request),
      [options](const FileSystemPtr& fs, const std::string& path) {
        // Over HTTP, a folder may answer with a page.
        const bool is_zip =
            is_zip_name(path) || (!storage::is_remote(path) && !fs->status(path).is_folder);
        return open_root(is_zip ? zip_store(*fs, path) : folder_store(fs, path), options);
      });
}

int claim_store(const Probe& probe) {
  if (probe.is_folder) {
    if (is_store(*probe.file_system, probe.path, true)) return claims::certain;
    const std::vector<std::string>& folders = probe.listing->folders;
    const bool holds_stores =
        2 * std::ranges::count_if(folders, is_store_name) > std::ssize(folders) ||
        (!folders.empty() && !storage::is_remote(probe.path) &&
         is_store(*probe.file_system, storage::join(probe.path, folders[0])) &&
         is_store(*probe.file_system, storage::join(probe.path, folders.back())));
    return is_store_name(probe.path) || holds_stores ? claims::extension : claims::none;
  }
  if (is_store_name(probe.path) ||
      std::ranges::count(kMetadataNames, storage::base_name(probe.path)) > 0)
    return claims::extension;
  if (!is_zip_name(probe.path) || !probe.head.starts_with("PK")) return claims::none;
  zip_store(*probe.file_system, probe.path);  // A DataError counts as no claim.
  return claims::signature;
}

}  // namespace
}  // namespace feedline::zarr

namespace feedline {

Format zarr_format() {
  return {
      .name = "zarr",
      .summary =
          "Zarr 2 and 3, and OME-Zarr: the field array, or a field for each array of a group.",
      .options = arrays::tree_options(
          {{"level", OptionType::integer, 0,
            "The resolution of OME-Zarr's images and labels. 0 is the finest."}}),
      .open = zarr::open_stores,
      .claim = zarr::claim_store,
      .other_names = {"ome-zarr", "ome_zarr"},
      .takes_any_folder = true,
  };
}

}  // namespace feedline

#include "formats/coco/root.h"

#include <algorithm>

#include "containers/layout/probe.h"
#include "containers/layout/split_names.h"
#include "core/error.h"
#include "core/text.h"
#include "storage/listing.h"
#include "storage/path.h"

namespace feedline::coco {
namespace {

constexpr std::string_view kRoboflowName = "_annotations.coco.json";

/// The files in annotations/ by split. If some begin with `task`, the others are for other tasks.
Named<std::string> files_in(const FileSystem& fs, const std::string& folder,
                            std::string_view task) {
  std::vector<std::string> names = fs.list(folder).files;
  std::erase_if(
      names, [](const auto& name) { return !name.ends_with(".json") || storage::is_hidden(name); });
  const auto is_for_task = [&](const std::string& name) { return name.starts_with(task); };
  const bool has_tasks = std::ranges::any_of(names, is_for_task);
  Named<std::string> files;
  for (const std::string& name : names) {
    if (has_tasks && !is_for_task(name)) continue;
    const std::string_view stem = storage::without_extension(name);
    files.set(std::string(stem.substr(has_tasks ? task.size() : 0)), storage::join(folder, name));
  }
  return files;
}

Named<std::string> files_by_split(const FileSystem& fs, const std::string& root,
                                  const Listing& listing, std::string_view task) {
  if (std::ranges::count(listing.files, kRoboflowName) > 0)
    return {{std::string(storage::base_name(root)), storage::join(root, kRoboflowName)}};
  if (std::ranges::count(listing.folders, "annotations") > 0)
    return files_in(fs, storage::join(root, "annotations"), task);
  Named<std::string> files;
  for (const std::string& split : split_names(listing.folders)) {
    const std::string path = storage::join(storage::join(root, split), kRoboflowName);
    if (fs.find_status(path)) files.append(split, path);
  }
  return files;
}

}  // namespace

bool looks_like_coco(const Probe& file) {
  const std::string_view head = trim(without_byte_order_mark(file.head));
  const auto has = [&](std::string_view key) {
    return head.find(fmt::format("\"{}\"", key)) != std::string_view::npos;
  };
  if (head.starts_with('[')) return has("image_id") || has("category_id") || has("segmentation");
  return head.starts_with('{') && !has("audio_filepath") &&
         std::ranges::any_of(std::array{"images", "annotations", "categories", "licenses", "info"},
                             has);
}

bool is_root(const Probe& folder) {
  const FileSystem& fs = *folder.file_system;
  const Named<std::string> files = files_by_split(fs, folder.path, *folder.listing, "instances_");
  return !files.empty() && looks_like_coco(probe_file(fs, files.at(0).value));
}

std::string annotations_in(const FileSystem& fs, const std::string& root, const Options& options) {
  const Named<std::string> files = files_by_split(
      fs, root, fs.list(root), options["keypoints"].boolean() ? "person_keypoints_" : "instances_");
  require(!files.empty(), "{}: it has no annotations/*.json: open an annotation file", root);
  return files[with_context(root, [&] { return choose_split(files.names(), options["split"]); })];
}

}  // namespace feedline::coco

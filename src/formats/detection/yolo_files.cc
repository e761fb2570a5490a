#include "formats/detection/yolo_files.h"

#include <algorithm>

#include "containers/layout/listings.h"
#include "containers/layout/probe.h"
#include "containers/layout/split_names.h"
#include "core/error.h"
#include "core/text.h"
#include "formats/detection/folders.h"
#include "storage/path.h"
#include "storage/path_guard.h"
#include "storage/text_lines.h"

namespace feedline::detection {
namespace {

bool is_named_as_description(std::string_view name) {
  return is_among(storage::extension(name), {".yaml", ".yml", ".data"});
}

/// It has a key for the classes and one for a split.
bool is_description(const Probe& file) {
  if (!is_named_as_description(file.path)) return false;
  bool has_classes = false;
  bool has_split = false;
  storage::TextLines lines(file.head);
  while (const std::optional<std::string_view> line = lines.next_raw()) {
    const std::size_t end = line->find_first_of(":= ");
    if (end == std::string_view::npos) continue;
    has_classes |= is_among(line->substr(0, end), {"names", "nc"});
    has_split |= is_among(line->substr(0, end), {"train", "val", "valid", "test", "path"});
  }
  // Many names may push the splits out of the head.
  return has_classes && (has_split || file.head.size() > 2048);
}

/// Empty if there is none.
std::string description_in(const FileSystem& fs, const std::string& folder,
                           const Listing& listing) {
  constexpr std::size_t kMostProbed = 8;
  std::vector<std::string> names;
  std::ranges::copy_if(listing.files, std::back_inserter(names), is_named_as_description);
  std::ranges::stable_partition(names, [](const std::string& name) {
    return is_among(name, {"data.yaml", "dataset.yaml", "obj.data"});
  });
  names.resize(std::min(names.size(), kMostProbed));
  for (const std::string& name : names) {
    if (is_description(probe_file(fs, storage::join(folder, name))))
      return storage::join(folder, name);
  }
  return "";
}

std::string with_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

/// Descriptions and lists are written on another machine, or for another working folder. So a path
/// that leads nowhere is tried again without its first folders.
class PathFinder {
 public:
  struct Found {
    /// What the path began with, and the folder that takes its place.
    std::string stale;
    std::string base;
  };

  PathFinder(const FileSystem& fs, const std::string& source, bool trust_paths)
      : fs_(fs), guard_(storage::PathGuard::for_list(source, trust_paths)) {}

  /// `least` is how many of its parts it must keep.
  std::optional<Found> find(const std::vector<std::string>& bases, const std::string& path,
                            int least) const {
    // Roboflow writes ../train for train, and what lies beside the dataset may be another one.
    std::size_t plain = 0;
    while (path.substr(plain).starts_with("../") || path.substr(plain).starts_with("./"))
      plain = path.find('/', plain) + 1;
    std::vector<std::size_t> starts = {plain, 0};
    for (std::size_t slash = path.find('/', plain); slash != std::string::npos;
         slash = path.find('/', slash + 1)) {
      if (std::ranges::count(path.substr(slash), '/') >= least) starts.push_back(slash + 1);
    }
    for (const std::size_t start : starts) {
      for (const std::string& base : bases) {
        if (exists(base, path.substr(start))) return Found{path.substr(0, start), base};
      }
    }
    return std::nullopt;
  }

  std::string resolve(const Found& found, std::string_view path) const {
    if (path.starts_with(found.stale)) path.remove_prefix(found.stale.size());
    return guard_.resolve(found.base, path);
  }

 private:
  bool exists(const std::string& base, const std::string& path) const try {
    return fs_.find_status(guard_.resolve(base, path)).has_value();
  } catch (const DataError&) {
    return false;  // The guard's: it is not looked for.
  }

  const FileSystem& fs_;
  storage::PathGuard guard_;
};

class YoloSearch {
 public:
  explicit YoloSearch(const OpenRequest& request)
      : fs_(*request.file_system),
        split_(request.options["split"]),
        finder_(fs_, request.paths[0], request.options["trust_paths"].boolean()) {
    const std::string& path = request.paths[0];
    const bool is_folder = fs_.status(path).is_folder;
    root_ = is_folder ? path : std::string(storage::folder_of(path));
    found_.images = {request.file_system, root_};
    bases_ = {root_};
    const std::string file = is_folder ? description_in(fs_, root_, fs_.list(root_)) : path;
    if (!file.empty()) {
      description() = read_description(fs_, file);
    } else {
      take_classes_from_parent();
    }
  }

  YoloFiles run() && {
    if (const std::string own = with_slashes(description().root); !own.empty()) {
      if (const auto found = finder_.find(bases_, own, 1))
        bases_.insert(bases_.begin(), storage::absolute(finder_.resolve(*found, own)));
    }
    find_names();
    if (description().splits.empty()) {
      add_folder(found_.images, images_by_layout(split_));
      return std::move(found_);
    }
    const std::string split = choose_split(description().splits.names(), split_);
    for (const std::string& entry : description().splits[split])
      add_entry(split, with_slashes(entry));
    return std::move(found_);
  }

 private:
  YoloDescription& description() { return found_.description; }

  /// For the folder of one split, as in Roboflow's layout.
  void take_classes_from_parent() {
    if (!split_role(storage::base_name(root_))) return;
    const std::string parent(storage::folder_of(root_));
    const std::string file = description_in(fs_, parent, fs_.list(parent));
    if (file.empty()) return;
    description() = read_description(fs_, file);
    description().splits = {};
    description().root = "";
    bases_.push_back(parent);
  }

  void find_names() {
    if (!description().names.empty()) return;
    const std::string stated = with_slashes(description().names_file);
    const std::vector<std::string> usual = {"classes.txt", "obj.names", "labels/classes.txt"};
    for (const std::string& name : stated.empty() ? usual : std::vector{stated}) {
      const auto found = finder_.find(bases_, name, 1);
      if (!found) continue;
      description().names =
          read_lines(fs_, finder_.resolve(*found, name)).value_or(std::vector<std::string>());
      return;
    }
    if (!stated.empty()) fail<NotFoundError>("its file of names, {}, is not there", stated);
  }

  /// images/SPLIT or SPLIT/images, or either half of those.
  std::string images_by_layout(const Value& split) const {
    const auto images_in = [&](const std::string& folder) {
      const std::string inner = storage::join(folder, "images");
      return fs_.find_status(inner) ? inner : folder;
    };
    return images_in(folder_of_split(fs_, images_in(root_), split));
  }

  void add_entry(const std::string& split, const std::string& entry) {
    const bool is_list = entry.ends_with(".txt");
    if (const auto found = finder_.find(bases_, entry, is_list ? 1 : 2)) {
      const std::string path = storage::absolute(finder_.resolve(*found, entry));
      return fs_.status(path).is_folder ? add_folder(found_.images, path) : add_list(path);
    }
    // Such as val for valid.
    if (!is_list && description().splits[split].size() == 1) {
      try {
        return add_folder(found_.images, images_by_layout(split));
      } catch (const OptionError&) {
        fail<NotFoundError>("{}: {} is not there, nor any folder of that split", split, entry);
      }
    }
    fail<NotFoundError>("{}: {} is not there", split, entry);
  }

  void add_list(const std::string& path) {
    constexpr std::size_t kLinesTried = 8;
    const std::vector<std::string> lines =
        read_lines(fs_, path).value_or(std::vector<std::string>());
    std::vector<std::string> bases = bases_;
    bases.emplace(bases.begin(), storage::folder_of(path));
    std::optional<PathFinder::Found> found;
    for (std::size_t i = 0; i < std::min(lines.size(), kLinesTried) && !found; ++i)
      found = finder_.find(bases, with_slashes(lines[i]), 1);
    if (lines.empty()) return;
    if (!found)
      fail<NotFoundError>("{}: its images are not there, such as {:.200}", path, lines[0]);
    for (const std::string& line : lines)
      add_image(found_.images,
                with_context(path, [&] { return finder_.resolve(*found, with_slashes(line)); }));
  }

  const FileSystem& fs_;
  Value split_;
  PathFinder finder_;
  std::string root_;
  /// The folders from which the description's paths may start.
  std::vector<std::string> bases_;
  YoloFiles found_;
};

bool holds_label_files(const FileSystem& fs, const std::string& folder) {
  Listing listing = fs.list(folder);
  if (const auto splits = split_names(listing.folders); !splits.empty())
    listing = fs.list(storage::join(folder, splits[0]));
  return std::ranges::any_of(listing.files,
                             [](const auto& name) { return name.ends_with(".txt"); });
}

}  // namespace

YoloFiles find_yolo_files(const OpenRequest& request) { return YoloSearch(request).run(); }

int claim_yolo(const Probe& probe) {
  if (!probe.is_folder) return is_description(probe) ? claims::extension : claims::none;
  const FileSystem& fs = *probe.file_system;
  const auto has = [&](const char* folder) {
    return std::ranges::count(probe.listing->folders, folder) > 0;
  };
  const bool is_yolo = !description_in(fs, probe.path, *probe.listing).empty() ||
                       (has("images") && has("labels") &&
                        holds_label_files(fs, storage::join(probe.path, "labels")));
  return is_yolo ? claims::content + 2 : claims::none;
}

}  // namespace feedline::detection

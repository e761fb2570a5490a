#include "containers/layout/contents.h"

#include <array>
#include <set>
#include <vector>

#include "containers/files/filters.h"
#include "containers/shard_files.h"
#include "containers/tar.h"
#include "core/text.h"
#include "storage/path.h"

namespace feedline {
namespace {

constexpr int kMostFoldersSeen = 32;
/// More images than this are no previews or figures, whatever lies beside them.
constexpr std::size_t kMostStrayMedia = 8;
constexpr std::size_t kMostFilesProbed = 16;

struct FoundFile {
  std::string folder;
  std::string name;

  std::string path() const { return storage::join(folder, name); }
  std::string_view stem() const { return std::string_view(name).substr(0, name.find('.')); }
};

/// The files of one kind: all are counted, and the first few are kept.
struct FileGroup {
  void add(const std::string& folder, const std::string& name) {
    if (count++ < kMostFilesProbed) first.push_back({folder, name});
  }

  std::size_t count = 0;
  std::vector<FoundFile> first;
};

/// Calls `visit(folder, name)` on the files of folder after folder, until `is_done()`.
template <class Visit, class IsDone>
void visit_files(Listings& listings, const std::string& root, const Visit& visit,
                 const IsDone& is_done) {
  std::vector<std::string> stack = {root};
  for (int seen = 0; seen <= kMostFoldersSeen && !stack.empty() && !is_done(); ++seen) {
    const std::string folder = std::move(stack.back());
    stack.pop_back();
    const Listing& listing = listings.of(folder);
    for (const std::string& name : listing.files) visit(folder, name);
    for (auto i = std::min<std::size_t>(listing.folders.size(), kMostFoldersSeen); i-- > 0;)
      stack.push_back(storage::join(folder, listing.folders[i]));
  }
}

template <class Test>
bool holds_file(Listings& listings, const std::string& root, const Test& test) {
  bool found = false;
  visit_files(
      listings, root, [&](const auto&, const std::string& name) { found = found || test(name); },
      [&] { return found; });
  return found;
}

bool is_table(std::string_view name) { return has_ending(name, {".csv", ".tsv"}); }

/// Such files are a dataset, unless they lie beside other data, which they then describe.
bool is_data_if_alone(std::string_view name) {
  return has_ending(name, {".parquet", ".arrow", ".h5", ".hdf5", ".nii"});
}

/// These are rows only where there are no media.
bool is_json(std::string_view name) { return has_ending(name, {".json"}) && !is_json_note(name); }

class Contents {
 public:
  Contents(Listings& listings, const Recognize& recognize, const std::string& root)
      : listings_(listings), recognize_(recognize), root_(root) {
    visit_files(listings, root, std::bind_front(&Contents::add, this),
                [&] { return media_are_the_samples(); });
  }

  std::string typical_file() const {
    if (std::string shard = media_are_the_samples() ? "" : first_shard(); !shard.empty())
      return shard;
    const bool are_videos = &main_media() == &media_of(MediaKind::video);
    return are_videos && main_media().count > 0 ? main_media().first[0].path() : "";
  }

 private:
  void add(const std::string& folder, const std::string& name) {
    if (const auto kind = media_kind(name)) {
      media_[static_cast<std::size_t>(*kind)].add(folder, name);
    } else if (!is_side_file(name) || is_data_if_alone(name) || is_json(name)) {
      // TensorFlow's shards are numbered after the dot.
      std::string ending = to_lower(storage::extension(name));
      std::erase_if(ending, [](char c) { return c >= '0' && c <= '9'; });
      others_[ending].add(folder, name);
    }
  }

  const FileGroup& media_of(MediaKind kind) const { return media_[static_cast<std::size_t>(kind)]; }

  /// Where there are as many, images are thumbnails, and videos are where the audio came from.
  const FileGroup& main_media() const {
    using enum MediaKind;
    return *std::ranges::max({&media_of(audio), &media_of(video), &media_of(image)}, {},
                             &FileGroup::count);
  }

  /// How many folders hold the media, other than those that hold a README's figures.
  std::size_t class_folders() const {
    std::set<std::string_view> folders;
    for (const FoundFile& file : main_media().first) {
      const bool holds_figures =
          is_among(storage::base_name(file.folder), {"assets", "doc", "docs", "figures"});
      if (file.folder != root_ && !holds_figures) folders.insert(file.folder);
    }
    return folders.size();
  }

  bool media_are_the_samples() const {
    return main_media().count > kMostStrayMedia || class_folders() > 1;
  }

  /// Of the largest group that is a dataset by itself. It must be as large as the loose media, and
  /// larger than those in a class folder.
  std::string first_shard() const {
    std::vector<const FileGroup*> groups;
    for (const auto& [ending, group] : others_) {
      if (is_json(group.first[0].name) && main_media().count > 0) continue;
      if (group.count >= main_media().count + class_folders()) groups.push_back(&group);
    }
    // A table beside other data holds its labels.
    std::ranges::stable_sort(groups, {}, [](const FileGroup* group) {
      const std::string& name = group->first[0].name;
      return std::tuple(is_json(name), is_data_if_alone(name), is_table(name),
                        SIZE_MAX - group->count);
    });
    FileGroup unknown;
    for (const FileGroup* group : groups) {
      if (is_table(group->first[0].name) && unknown.count >= group->count) continue;
      const auto file =
          std::ranges::find_if(group->first, std::bind_front(&Contents::has_bytes, this));
      if (file == group->first.end()) continue;
      const Probe probe = probe_file(listings_.file_system(), file->path());
      if (is_leftover(*file, probe) || goes_with_media(*file, probe)) continue;
      if (!recognize_(probe).empty() || is_data_if_alone(file->name)) return probe.path;
      if (group->count > unknown.count && !is_archive(file->name) && !is_json(file->name))
        unknown = *group;
    }
    // One image among many unknown files is no dataset either.
    return main_media().count == 1 && unknown.count > 1 ? unknown.first[0].path() : "";
  }

  bool has_bytes(const FoundFile& file) const {
    return listings_.file_system().find_status(file.path()).value_or(FileStatus{}).size > 0;
  }

  /// Whether it is an archive that has been unpacked where it lies, or was packed from there.
  bool is_leftover(const FoundFile& file, const Probe& probe) const {
    const Listing& beside = listings_.of(file.folder);
    for (std::size_t at = 0; at < probe.head.size(); at += storage::kTarBlock) {
      std::string_view member = std::string_view(probe.head).substr(at);
      if (!storage::is_tar_header(member)) continue;
      member = member.substr(0, member.find('\0'));
      const std::string_view top =
          storage::top_folder(member.substr(member.starts_with("./") ? 2 : 0));
      if (std::ranges::binary_search(beside.files, top) ||
          std::ranges::binary_search(beside.folders, top))
        return true;
    }
    return false;
  }

  /// Whether it is the media's archive, their table of labels, or the sidecar of one of them.
  bool goes_with_media(const FoundFile& file, const Probe& probe) const {
    const bool is_tar = storage::is_tar_header(probe.head);
    return std::ranges::any_of(main_media().first, [&](const FoundFile& media) {
      if (is_archive(file.name) && !is_tar) return true;
      return (media.stem() == file.stem() && !is_tar) ||
             media.folder == storage::join(file.folder, file.stem()) ||
             probe.head.find(media.name) != std::string::npos;
    });
  }

  Listings& listings_;
  const Recognize& recognize_;
  const std::string& root_;
  std::array<FileGroup, 3> media_;
  std::map<std::string, FileGroup> others_;  // By extension.
};

}  // namespace

std::string typical_file(Listings& listings, const Recognize& recognize,
                         const std::string& folder) {
  return Contents(listings, recognize, folder).typical_file();
}

bool holds_samples(Listings& listings, const std::string& folder) {
  return holds_file(listings, folder, [](const std::string& name) {
    return media_kind(name) || is_data_if_alone(name) || is_json(name) || !is_side_file(name);
  });
}

bool holds_media(Listings& listings, const std::string& folder) {
  return holds_file(listings, folder,
                    [](const std::string& name) { return media_kind(name).has_value(); });
}

}  // namespace feedline

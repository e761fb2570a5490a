#include "formats/nemo/audio_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "containers/files/list.h"
#include "storage/path.h"
#include "storage/path_guard.h"

namespace feedline {

AudioFiles::AudioFiles(const Manifests& manifests, const Options& options)
    : manifests_(manifests),
      root_(options["root"].is_null() ? "" : storage::absolute(options["root"].string())),
      working_folder_(storage::absolute(".")),
      trust_paths_(options["trust_paths"].boolean()),
      holds_(manifests.count() * kFolders) {}

std::string AudioFiles::find(std::int64_t index, const std::string& name) const {
  const std::size_t manifest = manifests_.manifest_of(index);
  return with_context([&] { return manifests_.source(index); },
                      [&] {
                        if (storage::is_absolute(name)) return guess(index, name);
                        const std::vector<std::string_view> tried = folders(manifest);
                        for (std::size_t nth = 0; nth < tried.size(); ++nth) {
                          if (std::optional<std::string> path = find_in(manifest, tried[nth], name))
                            return *path;
                          // A file of the same name in a later folder would be another recording.
                          if (holds_files(manifest, nth))
                            fail<NotFoundError>("there is no {} in {}, where its other files are",
                                                name, tried[nth]);
                        }
                        fail<NotFoundError>("there is no {} in {}: name its folder with root=",
                                            name, fmt::join(tried, " or "));
                      });
}

std::string AudioFiles::guess(std::int64_t index, const std::string& name) const {
  const std::size_t manifest = manifests_.manifest_of(index);
  const std::string_view folder = folders(manifest).front();
  check(manifest, folder, name);
  return storage::join(folder, name);
}

std::vector<std::string_view> AudioFiles::folders(std::size_t manifest) const {
  const std::string& file = manifests_.file(manifest);
  std::vector<std::string_view> all = {root_, storage::folder_of(file)};
  if (storage::PathGuard::for_list(file, trust_paths_).allows_all())
    all.emplace_back(working_folder_);
  std::erase(all, "");
  return all;
}

void AudioFiles::check(std::size_t manifest, std::string_view folder, std::string_view name) const {
  storage::PathGuard::for_list(manifests_.file(manifest), trust_paths_).check(folder, name);
}

std::optional<std::string> AudioFiles::find_in(std::size_t manifest, std::string_view folder,
                                               std::string_view name) const {
  check(manifest, folder, name);
  const FileSystem& fs = manifests_.file_system();
  std::string path = storage::join(folder, with_slashes(fs, folder, name));
  return fs.find_status(path) ? std::optional(std::move(path)) : std::nullopt;
}

bool AudioFiles::holds_files(std::size_t manifest, std::size_t nth_folder) const {
  std::atomic<Holds>& known = holds_[(manifest * kFolders) + nth_folder];
  if (known == Holds::unknown) {
    const std::string_view folder = folders(manifest)[nth_folder];
    const auto is_there = [&](const std::string& name) {
      try {
        return !storage::is_absolute(name) && find_in(manifest, folder, name);
      } catch (const DataError&) {
        return false;  // It is refused in its own turn.
      }
    };
    known =
        std::ranges::any_of(manifests_.some_paths(manifest), is_there) ? Holds::some : Holds::none;
  }
  return known == Holds::some;
}

}  // namespace feedline

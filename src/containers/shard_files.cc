#include "containers/shard_files.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "containers/files/filters.h"
#include "core/error.h"
#include "core/text.h"
#include "storage/listing.h"
#include "storage/path.h"

namespace feedline {
namespace {

/// These cannot be read, but a file in one of them is still a shard, and so a bad sample.
bool has_foreign_compression(std::string_view name) {
  return has_ending(name, {".xz", ".bz2", ".lz4", ".lzma", ".br", ".z", ".zstd", ".gzip"});
}

bool is_compressed(std::string_view name) {
  const std::string ending = to_lower(storage::extension(name));
  return ending == ".gz" || ending == ".zst" || has_foreign_compression(name);
}

/// Leaves out x.gz beside x, which `gunzip -k` and torchvision's downloads leave behind.
void append_originals(const std::string& folder, const storage::Names& names,
                      std::vector<std::string>& files) {
  const auto positions = std::views::iota(std::int64_t{0}, names.size());
  for (const std::int64_t i : positions) {
    const bool is_copy = is_compressed(names[i]) &&
                         std::ranges::binary_search(positions, storage::without_extension(names[i]),
                                                    {}, [&](std::int64_t at) { return names[at]; });
    if (!is_copy) files.push_back(storage::join(folder, names[i]));
  }
}

}  // namespace

bool is_side_file(std::string_view name) {
  const std::string lower = to_lower(name);
  return storage::is_hidden(name) || name.starts_with('_') || lower.starts_with("readme") ||
         lower.starts_with("license") || lower == "lock.mdb" || lower == "property" ||
         lower == "thumbs.db" ||
         has_ending(name, {".idx", ".index", ".lst", ".json",    ".txt", ".md",    ".yaml",
                           ".yml", ".pbtxt", ".crc", ".parquet", ".py",  ".ipynb", ".sh",
                           ".xml", ".html",  ".pdf", ".log",     ".md5", ".sha256"});
}

bool is_json_note(std::string_view name) {
  static constexpr auto kNotes =
      std::to_array<std::string_view>({"config.json", "dataset_dict.json", "dataset_info.json",
                                       "dataset_infos.json", "state.json"});
  return std::ranges::count(kNotes, name) > 0;
}

bool is_archive(std::string_view name) {
  return has_ending(has_foreign_compression(name) ? storage::without_extension(name) : name,
                    {".tar", ".tgz", ".txz", ".tbz2", ".zip", ".7z", ".rar"});
}

bool has_ending(std::string_view name, std::initializer_list<std::string_view> endings) {
  std::string ending = to_lower(storage::extension(name));
  if (ending == ".gz" || ending == ".zst")
    ending = to_lower(storage::extension(storage::without_extension(name)));
  return std::ranges::find(endings, ending) != endings.end();
}

int claim_by_signature(bool has_signature, const Probe& probe,
                       std::initializer_list<std::string_view> extensions) {
  if (has_signature) return claims::signature;
  return has_ending(probe.path, extensions) ? claims::extension : claims::none;
}

std::vector<std::string> shard_files(const OpenRequest& request,
                                     std::initializer_list<std::string_view> endings) {
  if (endings.size() > 0) {
    return shard_files(request, [&](const std::string& name) {
      return has_ending(has_foreign_compression(name) ? storage::without_extension(name) : name,
                        endings);
    });
  }
  std::vector<std::string> files = shard_files(request, std::not_fn(is_side_file));
  const std::set<std::string_view> named(request.paths.begin(), request.paths.end());
  const auto is_stray = [&](const std::string& file) {
    return (is_archive(file) || media_kind(file)) && !named.contains(file);
  };
  // With nothing else there, they are what was meant, as WAV files are for fixed_length.
  if (!std::ranges::all_of(files, is_stray)) std::erase_if(files, is_stray);
  return files;
}

std::vector<std::string> shard_files(const OpenRequest& request,
                                     const std::function<bool(const std::string&)>& is_shard) {
  require(!request.paths.empty(), "no path was given");
  std::vector<std::string> files;
  storage::FolderTest is_folder(*request.file_system);
  for (const std::string& path : request.paths) {
    if (!is_folder(path)) {
      files.push_back(path);
      continue;
    }
    const std::size_t before = files.size();
    for (const auto& folder : storage::scan_tree(*request.file_system, path,
                                                 {is_shard, [](const auto&) { return true; }})) {
      append_originals(storage::join(path, folder.path), folder.files, files);
    }
    if (files.size() == before) fail<DataError>("{}: it holds no file of this format", path);
  }
  return files;
}

}  // namespace feedline

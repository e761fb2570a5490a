#include "formats/detection/folders.h"

#include "containers/files/filters.h"
#include "containers/layout/split_names.h"
#include "core/error.h"
#include "formats/detection/reader.h"
#include "storage/listing.h"
#include "storage/path.h"
#include "storage/text_lines.h"

namespace feedline::detection {

void for_each_file(const FileSystem& fs, const std::string& folder,
                   const std::function<bool(const std::string&)>& is_wanted,
                   const std::function<void(const std::string&)>& visit) {
  const storage::ScanFilter filter{is_wanted, [](const std::string& /*name*/) { return true; }};
  for (const auto& [below, files] : storage::scan_tree(fs, folder, filter)) {
    const std::string own = below.empty() ? folder : storage::join(folder, below);
    for (std::int64_t i = 0; i < files.size(); ++i) visit(storage::join(own, files[i]));
  }
}

void add_folder(FileCatalog& images, const std::string& folder) {
  for_each_file(
      *images.file_system, folder,
      [](const std::string& name) { return media_kind(name) == MediaKind::image; },
      [&](const std::string& path) { add_image(images, path); });
}

std::string folder_of_split(const FileSystem& fs, const std::string& folder, const Value& split) {
  const std::vector<std::string> splits = split_names(fs.list(folder).folders);
  if (splits.empty() && split.is_null()) return folder;
  return storage::join(folder, choose_split(splits, split));
}

std::optional<std::vector<std::string>> read_lines(const FileSystem& fs, const std::string& path) {
  constexpr std::int64_t kLargestList = std::int64_t{1} << 30;
  const std::optional<std::string> text = read_text(fs, path, "list", kLargestList);
  if (!text) return std::nullopt;
  std::vector<std::string> all;
  storage::TextLines lines(*text);
  while (const std::optional<std::string_view> line = lines.next()) all.emplace_back(*line);
  return all;
}

}  // namespace feedline::detection

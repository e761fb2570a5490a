#include "containers/files/reader.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_map>

#include "core/classes.h"
#include "core/error.h"
#include "core/parallel.h"
#include "storage/path.h"
#include "storage/prefetch/read_plan.h"
#include "storage/url.h"

namespace feedline {
namespace {

class FileReader final : public Reader {
 public:
  FileReader(FileCatalog catalog, const std::string& field)
      : catalog_(std::move(catalog)),
        schema_{{field, Feature::bytes()},
                {"label", with_classes(catalog_.labels.feature(), catalog_.metadata)}} {}

  std::int64_t size() const override { return catalog_.names.size(); }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override { return "file"; }
  Metadata metadata() const override { return catalog_.metadata; }
  bool is_scanned_folder() const override { return catalog_.is_scanned; }
  std::string name(std::int64_t index) const override { return catalog_.names[index]; }
  std::string source(std::int64_t index) const override {
    return storage::join(catalog_.root, name(index));
  }

  std::int64_t group(std::int64_t index) const override {
    if (catalog_.is_scanned) return index;
    std::call_once(found_repeats_, [this] { repeats_ = find_repeats(); });
    const auto found = repeats_.find(index);
    return found != repeats_.end() ? found->second : index;
  }

  void read(std::int64_t index, const Context& /*context*/, Row row) const override {
    if (Slot* bytes = row[0]) {
      const std::unique_ptr<const File> file = catalog_.file_system->open(source(index));
      file->read(0, with_context(file->path(), [&] { return bytes->allocate({file->size()}); }));
    }
    if (Slot* label = row[1]) catalog_.labels.write(index, *label);
  }

  void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const override {
    if (field == 0) plan.add_file(*catalog_.file_system, source(index));
  }

  std::uint64_t fingerprint() const override {
    // Every view of the dataset asks.
    if (fingerprint_ != 0) return fingerprint_;
    Hash hash;
    const std::string shared = absolute_prefix();
    for (std::int64_t index = 0; index < size(); ++index) {
      hash.add(storage::without_query(name(index)).substr(shared.size()));
    }
    return fingerprint_ = hash.value();
  }

  std::optional<std::uint64_t> content_hash() const override {
    Hash hash =
        hash_of_files(*catalog_.file_system, size(), std::bind_front(&FileReader::source, this));
    catalog_.labels.add_to(hash);
    return hash.value();
  }

 private:
  /// For each line of a list that names an earlier line's file, the first such line.
  std::unordered_map<std::int64_t, std::int64_t> find_repeats() const {
    std::vector<std::pair<std::uint64_t, std::int64_t>> files(size());
    for (std::int64_t index = 0; index < size(); ++index)
      files[index] = {Hash().add(source(index)).value(), index};
    std::ranges::sort(files);
    std::unordered_map<std::int64_t, std::int64_t> repeats;
    for (std::size_t first = 0, next = 1; next < files.size(); ++next) {
      if (files[next].first != files[first].first) first = next;
      if (first != next) repeats[files[next].second] = files[first].second;
    }
    return repeats;
  }

  /// The folder that a list of absolute names has in common, which changes when the files move.
  std::string absolute_prefix() const {
    std::string folder(size() > 0 ? storage::without_query(name(0)) : "");
    if (!storage::is_absolute(folder)) return "";
    for (std::int64_t index = 0; index < size() && !folder.empty(); ++index) {
      const std::string path = name(index);
      while (!folder.empty() && !(folder.ends_with('/') && path.starts_with(folder))) {
        folder.pop_back();
      }
    }
    return folder;
  }

  FileCatalog catalog_;
  Schema schema_;
  mutable std::once_flag found_repeats_;
  mutable std::unordered_map<std::int64_t, std::int64_t> repeats_;
  mutable std::atomic<std::uint64_t> fingerprint_ = 0;
};

}  // namespace

Hash hash_of_files(const FileSystem& fs, std::int64_t count,
                   const std::function<std::string(std::int64_t)>& path_of) {
  Progress progress("Checking files for changes", count);
  std::atomic<std::uint64_t> sum = 0;
  parallel_runs(count, storage_threads(), progress, [&](auto begin, auto end) {
    for (auto index = begin; index < end; ++index) {
      const std::string path = path_of(index);
      sum += Hash()
                 .add(index)
                 .add(path)
                 .add(fs.find_status(path).value_or(FileStatus()).version())
                 .value();
    }
    progress.advance(end - begin);
  });
  return Hash().add(sum.load());
}

std::shared_ptr<const Reader> make_file_reader(FileCatalog catalog, const std::string& field) {
  require(!field.empty() && field != "label", "field must not be empty or 'label'");
  return std::make_shared<FileReader>(std::move(catalog), field);
}

}  // namespace feedline

#include "formats/zarr/store.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include "containers/zip.h"
#include "core/error.h"
#include "storage/capabilities.h"
#include "storage/listing.h"
#include "storage/path.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::zarr {
namespace {

class FolderStore final : public Store {
 public:
  FolderStore(FileSystemPtr fs, std::string folder)
      : fs_(std::move(fs)), folder_(std::move(folder)) {}

  std::optional<Tensor> read(const std::string& key) const override {
    const std::string path = path_of(key);
    if (!exists(path)) return std::nullopt;
    const std::unique_ptr<const File> file = fs_->open(path);
    Tensor bytes = Tensor::empty(DType::uint8, {file->size()});
    file->read(0, bytes.bytes());
    return bytes;
  }

  std::optional<storage::Source> open(const std::string& key) const override {
    const std::string path = path_of(key);
    return exists(path) ? std::optional(storage::Source(*fs_, path)) : std::nullopt;
  }

  void plan(const std::string& key, ReadPlan& reads) const override {
    reads.add_file(*fs_, path_of(key));
  }
  bool is_remote() const override { return storage::is_remote(folder_); }

  std::optional<std::vector<std::string>> folders(const std::string& prefix) const override {
    if (!storage::has_folders(folder_)) return std::nullopt;
    return fs_->list(path_of(prefix)).folders;
  }

  std::uint64_t version(const std::string& key) const override {
    const std::string path = path_of(key);
    return Hash().add(path).add(fs_->find_status(path).value_or(FileStatus()).version()).value();
  }

  std::optional<std::uint64_t> content_hash(const std::string& prefix) const override {
    if (!storage::has_folders(folder_)) return std::nullopt;
    const auto all = [](const std::string& /*name*/) { return true; };
    Hash hash;
    for (const storage::ScannedFolder& folder :
         storage::scan_tree(*fs_, path_of(prefix), {all, all})) {
      const std::string path = storage::join(path_of(prefix), folder.path);
      for (std::int64_t nth = 0; nth < folder.files.size(); ++nth) {
        const std::string file = storage::join(path, folder.files[nth]);
        hash.add(file).add(fs_->status(file).version());
      }
    }
    return hash.value();
  }

  void require_present(const std::string& key) const override { fs_->status(path_of(key)); }

 private:
  std::string path_of(const std::string& key) const { return storage::join(folder_, key); }

  bool exists(const std::string& path) const {
    if (fs_->find_status(path)) return true;
    // git-annex and DataLad leave such a link for each file that has not been fetched.
    if (std::error_code ignored; !is_remote() && std::filesystem::is_symlink(path, ignored))
      fail<IoError>("{}: it is a link to a file that is not there", path);
    return false;
  }

  FileSystemPtr fs_;
  std::string folder_;
};

class ZipStore final : public Store {
 public:
  explicit ZipStore(storage::Source archive)
      : archive_(std::move(archive)), entries_(storage::list_zip(archive_)) {
    // A key that was written again is there twice, and the later one counts.
    std::ranges::reverse(entries_);
    std::ranges::stable_sort(entries_, {}, &storage::ZipEntry::name);
    if (has_root()) return;
    const std::vector<std::string> tops = list("");
    if (tops.size() == 1) root_ = tops[0] + '/';
    if (!has_root()) fail<DataError>("the zip archive holds no Zarr");
  }

  std::optional<Tensor> read(const std::string& key) const override {
    const storage::ZipEntry* entry = find(key);
    if (entry == nullptr) return std::nullopt;
    const auto bytes = std::make_shared<std::string>(entry->locate(archive_).contents());
    return Tensor(DType::uint8, {std::ssize(*bytes)}, std::as_writable_bytes(std::span(*bytes)),
                  bytes);
  }

  std::optional<storage::Source> open(const std::string& key) const override {
    const storage::ZipEntry* entry = find(key);
    if (entry == nullptr) return std::nullopt;
    const storage::ZipMember member = entry->locate(archive_);
    return member.compression == storage::Compression::none ? member.data : member.open();
  }

  void plan(const std::string& key, ReadPlan& reads) const override {
    if (const storage::ZipEntry* entry = find(key)) entry->plan(archive_, reads);
  }
  bool is_remote() const override { return archive_.is_remote(); }

  std::optional<std::vector<std::string>> folders(const std::string& prefix) const override {
    return list(root_ + prefix);
  }
  std::uint64_t version(const std::string& key) const override {
    return archive_.identity().add(key).value();
  }
  std::optional<std::uint64_t> content_hash(const std::string& prefix) const override {
    return version(prefix);
  }

 private:
  auto first_from(const std::string& name) const {
    return std::ranges::lower_bound(entries_, name, {}, &storage::ZipEntry::name);
  }

  const storage::ZipEntry* find(const std::string& key) const {
    const std::string name = root_ + key;
    const auto found = first_from(name);
    return found != entries_.end() && found->name == name ? &*found : nullptr;
  }

  bool has_root() const {
    return std::ranges::any_of(kMetadataNames,
                               [&](const char* name) { return find(name) != nullptr; });
  }

  std::vector<std::string> list(const std::string& prefix) const {
    std::vector<std::string> names;
    for (auto entry = first_from(prefix);
         entry != entries_.end() && entry->name.starts_with(prefix);) {
      const std::size_t slash = entry->name.find('/', prefix.size());
      if (slash == std::string::npos) {
        ++entry;
        continue;
      }
      const std::string name = entry->name.substr(prefix.size(), slash - prefix.size());
      if (!name.empty() && !storage::is_hidden(name)) names.push_back(name);
      entry = first_from(prefix + name + static_cast<char>('/' + 1));
    }
    std::ranges::sort(names);
    return names;
  }

  storage::Source archive_;
  std::vector<storage::ZipEntry> entries_;
  std::string root_;
};

}  // namespace

StorePtr folder_store(FileSystemPtr fs, std::string folder) {
  return std::make_shared<FolderStore>(std::move(fs), std::move(folder));
}

StorePtr zip_store(const FileSystem& fs, const std::string& path) {
  return std::make_shared<ZipStore>(storage::Source(fs, path));
}

}  // namespace feedline::zarr

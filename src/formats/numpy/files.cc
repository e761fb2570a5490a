#include "formats/numpy/files.h"

#include <feedline/cuda.h>

#include <atomic>

#include "containers/array/bounded_map.h"
#include "containers/array/contiguous.h"
#include "containers/array/device.h"
#include "containers/array/fields.h"
#include "containers/array/npy.h"
#include "containers/array/rows.h"
#include "containers/features.h"
#include "containers/files/reader.h"
#include "containers/shard_files.h"
#include "gpu/gpu.h"
#include "storage/path.h"
#include "storage/prefetch/read_plan.h"

namespace feedline {
namespace {

// A smaller array is read whole, even for a crop.
constexpr std::int64_t kLeastDeferredBytes = std::int64_t{512} << 10;

class ArrayFiles final : public Reader {
 public:
  ArrayFiles(FileSystemPtr fs, std::vector<std::string> files, const Options& options)
      : fs_(std::move(fs)),
        files_(std::move(files)),
        root_(storage::common_folder(files_)),
        is_scanned_(options["files"].is_null() && options["file_list"].is_null()),
        roi_(options),
        options_hash_(Hash().add(to_json(options)).value()) {
    SchemaInference::probe(size(), [&](std::int64_t index) {
      for_each_array(index, [&](const std::string& name, const auto& open) {
        open([&](const media::StoredArray& array, const media::ReadBytes& /*read*/) {
          observe(name, array);
        });
      });
    });
    schema_ = fields_.finish(options);
    is_large_.resize(schema_.size());
    const Device device = parse_device(options["device"].string());
    if (gpu::is_gpu(device)) gpu_ = gpu::Gpu::of(device);
    schema_ = on_device(schema_, device);
  }

  std::int64_t size() const override { return std::ssize(files_); }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override {
    return gpu_ ? "numpy, " + media::explain_reads_on_gpu(gpu_->device()) : "numpy";
  }
  bool is_scanned_folder() const override { return is_scanned_; }
  std::string source(std::int64_t index) const override { return files_[index]; }
  std::string name(std::int64_t index) const override {
    return storage::relative_to(root_, files_[index]);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    std::vector<bool> written(row.size());
    if (defer_large_arrays(index, row, written)) return;
    const std::string no_file;
    for_each_array(index, [&](const std::string& name, const auto& open) {
      const std::optional<std::size_t> field = fields_.find(name);
      if (!field) return fields_.refuse_unseen(name, row);
      if (row[*field] == nullptr || written[*field]) return;
      const bool is_plain = name == "array" && has_ending(files_[index], {".npy"});
      open([&](const media::StoredArray& array, const media::ReadBytes& read) {
        write(array, read, is_plain ? files_[index] : no_file, context, *row[*field]);
      });
      written[*field] = true;
    });
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (row[field] == nullptr || written[field]) continue;
      with_context(fmt::format("{}: array '{}'", files_[index], schema_.at(field).name),
                   [&] { write_default(*row[field]); });
    }
  }

  PendingType pending_type(std::size_t field) const override {
    return is_large_[field] ? arrays::pending_type_for(schema_.at(field).value) : nullptr;
  }

  void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const override {
    if (field != ReadPlan::kNoField) {
      if (roi_.is_everything()) plan.add_file(*fs_, files_[index]);
    } else if (fs_->client_for(files_[index]) != nullptr && !opened_.find(index)) {
      plan.postpone(&files_[index], [this, index] { open_large_arrays(index); });
    }
  }

  std::uint64_t fingerprint() const override {
    if (fingerprint_ != 0) return fingerprint_;
    Hash hash;
    for (std::int64_t index = 0; index < size(); ++index) hash.add(name(index));
    return fingerprint_ = hash.value();
  }

  std::optional<std::uint64_t> content_hash() const override {
    return hash_of_files(*fs_, size(), std::bind_front(&ArrayFiles::source, this))
        .add(options_hash_)
        .value();
  }

 private:
  using Use = std::function<void(const media::StoredArray&, const media::ReadBytes&)>;

  struct LargeArrays {
    std::vector<arrays::NumberArrayPtr> by_field;
    bool has_unseen = false;
  };

  static void use_array(std::int64_t size, const media::ReadBytes& read, const Use& use) {
    const media::StoredArray array = media::read_npy_header(size, read);
    media::require_complete(array, size);
    use(array, read);
  }

  /// Calls `visit(name, open)` for each of a file's arrays; `open(use)` then reads its header.
  template <class Visit>
  void for_each_array(std::int64_t index, const Visit& visit) const {
    const std::unique_ptr<const File> file = fs_->open(files_[index]);
    with_context(file->path(), [&] {
      if (!is_npz(file->head(4))) {
        return visit("array", [&](const Use& use) {
          use_array(file->size(), [&](auto offset, auto out) { file->read(offset, out); }, use);
        });
      }
      const storage::Source archive(*fs_, file->path());
      for_each_npz_member(archive, [&](const std::string& name, const storage::ZipEntry& entry) {
        visit(name, [&](const Use& use) {
          const std::string contents = entry.locate(archive).contents();
          use_array(std::ssize(contents), media::reading_from(contents), use);
        });
      });
    });
  }

  void observe(const std::string& name, const media::StoredArray& array) {
    fields_.observe(name, {array.dtype, roi_.resolve(array.shape).shape});
    const std::size_t field = fields_.find(name).value_or(0);
    is_large_.resize(std::max(is_large_.size(), field + 1));
    if (array.bytes() >= kLeastDeferredBytes) is_large_[field] = true;
  }

  /// A compressed member is inflated into the cache, once.
  std::shared_ptr<const LargeArrays> open_large_arrays(std::int64_t index) const {
    return opened_.get(index, [&] {
      LargeArrays large{std::vector<arrays::NumberArrayPtr>(schema_.size())};
      const auto add = [&](const std::string& name, const auto& open) {
        const std::optional<std::size_t> field = fields_.find(name);
        large.has_unseen |= !field;
        if (!field || !is_large_[*field]) return;
        const storage::Source source = open();
        use_array(source.size(), reading_from(source),
                  [&](const auto& array, const auto& /*read*/) {
                    large.by_field[*field] = arrays::contiguous_array(source, array);
                  });
      };
      const storage::Source file(*fs_, files_[index]);
      with_context(files_[index], [&] {
        if (!is_npz(file.peek(0, 4))) return add("array", [&] { return storage::Source(file); });
        for_each_npz_member(file, [&](const std::string& name, const storage::ZipEntry& entry) {
          add(name, [&] { return entry.locate(file).open(); });
        });
      });
      return large;
    });
  }

  /// Gives pending arrays to the slots that accept them. Returns whether that was all of the work.
  bool defer_large_arrays(std::int64_t index, Row row, std::vector<bool>& written) const {
    std::shared_ptr<const LargeArrays> large;
    bool is_done = true;
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (row[field] == nullptr) continue;
      if (arrays::accepts_pending_array(*row[field]) && pending_type(field) != nullptr) {
        if (!large) large = open_large_arrays(index);
        written[field] = large->by_field[field] != nullptr;
      }
      is_done &= written[field];
      if (!written[field]) continue;
      arrays::ArrayView view =
          with_context(files_[index], [&] { return roi_.view_of(large->by_field[field], {}); });
      view.set_source([this, index] { return files_[index]; });
      view.defer(*row[field]);
    }
    return is_done && large && !large->has_unseen;
  }

  /// `path` is empty unless the array lies in that file just as it is read.
  void write(const media::StoredArray& array, const media::ReadBytes& read, const std::string& path,
             const Context& context, Slot& slot) const {
    const media::Region region = roi_.resolve(array.shape);
    if (slot.feature().dtype == array.dtype || slot.feature().dtype == DType::any) {
      if (slot.feature().device.kind != Device::Kind::cpu) {
        return media::read_region_on_gpu(array, region, roi_.fill(array.dtype), path, read,
                                         context.gpu_stats, slot);
      }
      return media::read_region(array, region, read, roi_.allocate(array.dtype, region, slot));
    }
    const Schema::Entry as_stored{"array", {array.dtype, region.shape}};
    Slot between(as_stored);
    write(array, read, path, context, between);
    slot.set(between.take());
  }

  FileSystemPtr fs_;
  std::vector<std::string> files_;
  std::string root_;
  bool is_scanned_;
  Roi roi_;
  std::uint64_t options_hash_;
  mutable std::atomic<std::uint64_t> fingerprint_ = 0;
  Schema schema_;
  /// Keeps its memory and cuFile ready between reads. Null on the host.
  std::shared_ptr<gpu::Gpu> gpu_;
  arrays::ArrayFields fields_;
  /// By field.
  std::vector<bool> is_large_;
  arrays::BoundedMap<LargeArrays> opened_{arrays::kMostOpenSamples};
};

}  // namespace

void for_each_npz_member(
    const storage::Source& archive,
    const std::function<void(const std::string&, const storage::ZipEntry&)>& visit) {
  for (const storage::ZipEntry& entry : storage::list_zip(archive)) {
    if (!entry.name.ends_with(".npy")) continue;
    with_context(entry.name,
                 [&] { visit(std::string(storage::without_extension(entry.name)), entry); });
  }
}

std::shared_ptr<const Reader> make_array_files(FileSystemPtr fs, std::vector<std::string> files,
                                               const Options& options) {
  return std::make_shared<ArrayFiles>(std::move(fs), std::move(files), options);
}

}  // namespace feedline

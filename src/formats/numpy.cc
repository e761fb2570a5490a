#include <feedline/cuda.h>

#include <algorithm>
#include <atomic>
#include <unordered_map>

#include "containers/array/device.h"
#include "containers/array/npy.h"
#include "containers/array/rows.h"
#include "containers/features.h"
#include "containers/files/filters.h"
#include "containers/files/list.h"
#include "containers/files/reader.h"
#include "containers/shard_files.h"
#include "containers/side_files.h"
#include "containers/zip.h"
#include "core/progress.h"
#include "formats/registry/built_in.h"
#include "gpu/gpu.h"
#include "storage/path.h"
#include "storage/path_guard.h"
#include "storage/prefetch/read_plan.h"

namespace feedline {
namespace {

using Strings = std::vector<std::string>;

bool is_npz(std::string_view head) {
  return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06");
}

/// Calls `visit(name, member)` for each array of an .npz.
template <class Visit>
void for_each_member(const storage::Source& archive, const Visit& visit) {
  for (const storage::ZipMember& member : storage::list_zip(archive)) {
    if (!member.name.ends_with(".npy")) continue;
    with_context(member.name,
                 [&] { visit(std::string(storage::without_extension(member.name)), member); });
  }
}

void require_numpy(std::string_view head) {
  if (!is_npz(head)) media::read_npy_header(std::ssize(head), media::reading_from(head));
}

/// A row of a Fortran-order array lies all over the file, so the cache gets a copy in C order.
RowArray in_c_order(RowArray rows) {
  constexpr std::int64_t kStripBytes = std::int64_t{16} << 20;
  const media::StoredArray array = rows.array;
  if (!array.fortran_order || array.shape.rank() == 0 || array.bytes() == 0) return rows;
  const std::int64_t strip_rows = kStripBytes / (array.bytes() / array.shape[0]);
  const bool is_whole = array.bytes() <= rows.source.size() - array.offset &&
                        rows.source.end() == storage::StreamEnd::complete;
  if (!is_whole || strip_rows == 0) return rows;

  const auto write = [array, strip_rows](const storage::Source& file, const storage::Sink& sink) {
    const storage::Source source = file.local();
    Progress progress("Transposing", array.shape[0]);
    for (auto strip = media::Region::whole(array.shape); strip.start[0] < array.shape[0];
         strip.start[0] += strip_rows) {
      strip.shape[0] = std::min(strip_rows, array.shape[0] - strip.start[0]);
      const Tensor values = Tensor::empty(array.dtype, strip.shape);
      media::read_region(array, strip, reading_from(source), values.bytes());
      sink(values.bytes());
      progress.advance(strip.shape[0]);
      progress.poll();
    }
  };
  try {
    return {rows.field, rows.source.converted("C order", write), {array.dtype, array.shape}};
  } catch (const IoError&) {
    return rows;  // Without room for the copy, it is only slow.
  }
}

std::unique_ptr<RowShard> open_rows(const FileSystem& fs, const std::string& path) {
  std::vector<RowArray> arrays;
  const auto add = [&](const std::string& field, const storage::Source& source) {
    const auto read = reading_from(source);
    const media::StoredArray array = media::read_npy_header(source.size(), read);
    if (media::is_npy(source.peek(array.offset + std::min(array.bytes(), source.size()), 8)))
      fail<DataError>(
          "several arrays were saved into it, and only the first could be read: join them");
    arrays.push_back(in_c_order({field, source, array}));
  };
  const storage::Source file = storage::Source(fs, path).unpacked(require_numpy);
  if (is_npz(file.peek(0, 4))) {
    for_each_member(file, [&](const std::string& name, const storage::ZipMember& member) {
      add(name, member.open());
    });
  } else {
    add("array", file);
  }
  return std::make_unique<RowShard>(std::move(arrays));
}

/// A sample in each file.
class ArrayFiles final : public Reader {
 public:
  ArrayFiles(FileSystemPtr fs, Strings files, const Options& options)
      : fs_(std::move(fs)),
        files_(std::move(files)),
        root_(storage::common_folder(files_)),
        is_scanned_(options["files"].is_null() && options["file_list"].is_null()),
        roi_(options),
        options_hash_(Hash().add(to_json(options)).value()) {
    const Schema declared = declared_features(options);
    std::vector<Schema::Entry> seen;
    SchemaInference::probe(size(), [&](std::int64_t index) {
      for_each_array(index, [&](const std::string& name, const auto& open) {
        open([&](const media::StoredArray& array, const media::ReadBytes& /*read*/) {
          observe(name, array, seen);
        });
      });
    });
    for (const auto& [name, feature] : seen) schema_.append(name, feature);
    for (const auto& [name, feature] : declared) {
      positions_.try_emplace(name, positions_.size());
      schema_.set(name, feature);
    }
    is_inferred_ = declared.empty() || declared.size() < schema_.size();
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
    const std::string no_file;
    std::vector<bool> written(row.size());
    for_each_array(index, [&](const std::string& name, const auto& open) {
      const auto field = positions_.find(name);
      if (field == positions_.end() && is_inferred_) refuse_unseen_field(name, row);
      if (field == positions_.end() || row[field->second] == nullptr) return;
      const bool is_plain = name == "array" && has_ending(files_[index], {".npy"});
      open([&](const media::StoredArray& array, const media::ReadBytes& read) {
        write(array, read, is_plain ? files_[index] : no_file, context, *row[field->second]);
      });
      written[field->second] = true;
    });
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (row[field] == nullptr || written[field]) continue;
      with_context(fmt::format("{}: array '{}'", files_[index], schema_.at(field).name),
                   [&] { write_default(*row[field]); });
    }
  }

  void plan_reads(std::int64_t index, std::size_t /*field*/, ReadPlan& plan) const override {
    if (roi_.is_everything()) plan.add_file(*fs_, files_[index]);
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
      for_each_member(storage::Source(*fs_, file->path()),
                      [&](const std::string& name, const storage::ZipMember& member) {
                        visit(name, [&](const Use& use) {
                          const std::string contents = member.contents();
                          use_array(std::ssize(contents), media::reading_from(contents), use);
                        });
                      });
    });
  }

  void observe(const std::string& name, const media::StoredArray& array,
               std::vector<Schema::Entry>& seen) {
    Feature feature{array.dtype, roi_.resolve(array.shape).shape};
    const auto [place, is_new] = positions_.try_emplace(name, seen.size());
    if (is_new) return seen.push_back({name, feature});
    Feature& known = seen[place->second].value;
    Feature earlier = known;
    if (earlier.dtype != feature.dtype) earlier.dtype = feature.dtype = DType::any;
    known = unite(earlier, feature).value_or(known);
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
  Strings files_;
  std::string root_;
  bool is_scanned_;
  Roi roi_;
  std::uint64_t options_hash_;
  mutable std::atomic<std::uint64_t> fingerprint_ = 0;
  Schema schema_;
  /// Keeps its memory and cuFile ready between reads. Null on the host.
  std::shared_ptr<gpu::Gpu> gpu_;
  bool is_inferred_ = true;
  std::unordered_map<std::string, std::size_t> positions_;  // An .npz may have many thousands.
};

Strings listed_names(const FileSystem& fs, const std::string& list_path, const std::string& root,
                     bool trust_paths) {
  const auto guard = storage::PathGuard::for_list(list_path, trust_paths);
  Strings names;
  read_words(fs, list_path, [&](const std::vector<std::string_view>& words) {
    guard.check(root,
                names.emplace_back(words.front().data(), std::to_address(words.back().end())));
  });
  return names;
}

Strings find_files(OpenRequest request) {
  const FileSystem& fs = *request.file_system;
  const Options& options = request.options;
  Strings& paths = request.paths;
  if (!options["file_root"].is_null())
    paths.push_back(storage::absolute(options["file_root"].string()));
  const Value& list = options["file_list"];
  Strings files;
  if (!options["files"].is_null() || !list.is_null()) {
    require(paths.size() <= 1 && (options["files"].is_null() || list.is_null()),
            "give files or file_list, and at most one folder");
    const std::string root =
        !paths.empty()   ? paths[0]
        : list.is_null() ? storage::absolute("")
                         : std::string(storage::folder_of(storage::absolute(list.string())));
    files = list.is_null()
                ? options["files"].strings()
                : listed_names(fs, list.string(), root, options["trust_paths"].boolean());
    for (std::string& name : files) name = storage::join(root, with_slashes(fs, root, name));
  } else if (options["file_filter"].is_null()) {
    files = shard_files(request, {".npy", ".npz"});
  } else {
    const NameFilter filter({options["file_filter"].string()}, true);
    files = shard_files(request, filter);
  }
  require(!files.empty(), "no file was named");
  return files;
}

std::shared_ptr<const Reader> open_arrays(const OpenRequest& request) {
  const Options& options = request.options;
  const bool by_rows = options["rows"].boolean();
  require(options[by_rows ? "features" : "samples_per_shard"].is_null(),
          "features goes without rows=True, and samples_per_shard with it");
  if (!by_rows)
    return std::make_shared<ArrayFiles>(request.file_system, find_files(request), options);
  return make_row_reader("numpy", request, find_files(request), open_rows, Roi(options),
                         parse_device(options["device"].string()));
}

}  // namespace

Format numpy_format() {
  using enum OptionType;
  OptionTable options = {
      {"rows", boolean, false, "The first axis counts the samples. Otherwise each file is one."},
      {"file_root", path, {}, "The folder to scan, or the base of relative names."},
      {"file_list", path, {}, "A text file with a name on each line."},
      {"files", strings, {}, "The files' names, in place of scanning."},
      {"file_filter",
       string,
       {},
       "A glob on the names of scanned files. By default, .npy and .npz."},
      {"device", string, "cpu", "With cuda or cuda:N, the arrays go straight to that GPU."},
      storage::trust_paths_option(),
      features_option(),
      samples_per_shard_option()};
  std::ranges::copy(Roi::options(), std::back_inserter(options));
  return {
      .name = "numpy",
      .summary = "NumPy's files: the field array, or for .npz a field for each member.",
      .options = options,
      .open = open_arrays,
      .claim =
          [](const Probe& probe) {
            return claim_by_signature(media::is_npy(probe.head), probe, {".npy", ".npz"});
          },
      .other_names = {"npy", "npz"},
      .file_list_options = {"file_list", "files"},
      .root_option = "file_root",
  };
}

}  // namespace feedline

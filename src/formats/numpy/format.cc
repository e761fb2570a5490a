#include <feedline/cuda.h>

#include <algorithm>

#include "containers/array/npy.h"
#include "containers/array/rows.h"
#include "containers/features.h"
#include "containers/files/filters.h"
#include "containers/files/list.h"
#include "containers/shard_files.h"
#include "containers/side_files.h"
#include "core/progress.h"
#include "formats/numpy/files.h"
#include "formats/registry/built_in.h"
#include "storage/path.h"
#include "storage/path_guard.h"

namespace feedline {
namespace {

using Strings = std::vector<std::string>;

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
    for_each_npz_member(file, [&](const std::string& name, const storage::ZipEntry& entry) {
      add(name, entry.locate(file).open());
    });
  } else {
    add("array", file);
  }
  return std::make_unique<RowShard>(std::move(arrays));
}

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
  if (!by_rows) return make_array_files(request.file_system, find_files(request), options);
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

// HDF5, NIfTI and safetensors, and a Zarr's metadata, chunks, shards and zip.

#include <feedline/array.h>

#include <algorithm>
#include <filesystem>

#include "support.h"

namespace feedline::fuzz {
namespace {

/// The input is an array's metadata, a NUL, and its first chunk or shard.
Way as_zarr(const char* metadata_name, const char* other_name) {
  return [=, open = opener("zarr", "{}")](std::string_view input) {
    const std::size_t end = std::min(input.find('\0'), input.size());
    const std::filesystem::path metadata = save(metadata_name, input.substr(0, end));
    std::filesystem::remove(metadata.parent_path() / other_name);
    for (const char* key : {"0", "0.0", "c.0", "c.0.0"})
      save(key, input.substr(std::min(end + 1, input.size())));
    read_some(open(metadata.parent_path()));
  };
}

Way as_patches(std::string_view format) {
  return [open = opener(format, "{}")](std::string_view input) {
    const Dataset dataset = open(save("input", input));
    const std::string& field = dataset.schema().at(0).name;
    read_some(
        dataset.patches({2, 2}, {}, {field}).map(field, {array::random_flip({.axis = {-1}})}));
  };
}

}  // namespace

std::vector<Way> ways() {
  return {
      as_dataset("hdf5"),
      as_dataset("hdf5", R"({"rows": true, "groups": "*"})"),
      as_patches("hdf5"),
      as_dataset("nifti", R"({"affine": true})"),
      as_dataset("safetensors"),
      as_zarr("zarr.json", ".zarray"),
      as_zarr(".zarray", "zarr.json"),
      as_dataset("zarr"),
  };
}

}  // namespace feedline::fuzz

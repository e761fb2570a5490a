#pragma once

#include <feedline/format.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "containers/zip.h"

namespace feedline {

inline bool is_npz(std::string_view head) {
  return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06");
}

/// Calls `visit` for each array of an .npz.
void for_each_npz_member(
    const storage::Source& archive,
    const std::function<void(const std::string& name, const storage::ZipEntry& entry)>& visit);

/// The reader of .npy and .npz files that each are one sample.
std::shared_ptr<const Reader> make_array_files(FileSystemPtr fs, std::vector<std::string> files,
                                               const Options& options);

}  // namespace feedline

#pragma once

#include <feedline/file_system.h>
#include <feedline/slot.h>
#include <feedline/value.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/hash.h"
#include "storage/listing.h"

namespace feedline {

/// File names in order. Neighbours in one folder share its name.
class FileNames {
 public:
  void push_back(std::string_view path);
  void append_folder(std::string folder, storage::Names files);

  std::int64_t size() const { return size_; }
  std::string operator[](std::int64_t index) const;

 private:
  struct Block {
    std::int64_t first;
    std::string folder;
    storage::Names names;
  };

  std::vector<Block> blocks_;
  std::int64_t size_ = 0;
};

/// One label for each file: int64, or float32 once any is not an integer; a scalar, or a vector
/// once any file has another number of them.
class Labels {
 public:
  using Number = std::variant<std::int64_t, double>;

  void push_back(std::span<const Number> label);
  void push_back(std::int64_t label);
  /// Keeps labels of length one as vectors.
  void declare_vectors() { vectors_ = true; }

  Feature feature() const;
  void write(std::int64_t index, Slot& slot) const;
  void add_to(Hash& hash) const;

 private:
  void push_number(Number number);

  std::int64_t count_ = 0;
  std::int64_t length_ = 1;  // kVariable once they differ, and `ends_` is in use.
  bool vectors_ = false;
  std::vector<std::int64_t> ends_;
  std::vector<std::int64_t> integers_;
  std::vector<float> floats_;  // Holds all values, if any.
};

/// What the `file` reader knows of a dataset before it reads anything.
struct FileCatalog {
  FileSystemPtr file_system;
  /// Absolute. Names are relative to it, unless they are absolute too.
  std::string root;
  FileNames names{};
  Labels labels{};
  Metadata metadata{};
  /// The files were found in folders, and not listed by the user.
  bool is_scanned = false;
};

/// `labels` is the option of that name. Without it, a file's label is its position.
FileCatalog catalog_of_names(FileSystemPtr fs, std::string root,
                             const std::vector<std::string>& names, const Value& labels);

}  // namespace feedline

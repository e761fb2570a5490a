#pragma once

#include <feedline/file_system.h>
#include <feedline/value.h>

#include <cstdint>
#include <memory>
#include <string>

#include "storage/source.h"

namespace feedline::tokens {

struct TokenRange {
  std::int64_t first;
  std::int64_t count;
};

/// Where the documents of a file lie. Thread-safe.
class Documents {
 public:
  virtual ~Documents() = default;

  virtual std::int64_t size() const = 0;
  /// Covers any file that it comes from, other than that of the tokens.
  virtual std::uint64_t identity() const { return 0; }
  /// Throws a DataError if the index disagrees with the tokens.
  virtual TokenRange operator[](std::int64_t document) const = 0;
};

struct TokenFile {
  std::string path;
  /// Without any header.
  storage::Source tokens;
  DType dtype;
  /// Null if the options ask for windows.
  std::unique_ptr<const Documents> documents{};

  std::int64_t size() const { return tokens.size() / static_cast<std::int64_t>(item_size(dtype)); }
};

/// Megatron's .bin beside its .idx, a file of llm.c, or a bare one. `options` are the reader's.
TokenFile open_token_file(const FileSystem& fs, const std::string& path, const Options& options);

bool has_llmc_header(std::string_view head);

}  // namespace feedline::tokens

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/arrow/metadata.h"
#include "storage/source.h"

namespace feedline::arrow {

struct Message {
  /// Of the FlatBuffer.
  std::string metadata;
  std::int64_t body = 0;
  std::int64_t body_bytes = 0;

  FlatTable root() const { return FlatTable::root(metadata); }
  Header kind() const { return static_cast<Header>(root().number<std::uint8_t>(1)); }
  /// The record batch, or that within a dictionary batch.
  FlatTable batch() const;
};

/// The message at `offset`. Its metadata is empty at the end of a stream. Damage is a DataError.
Message read_message(const storage::Source& file, std::int64_t offset);

/// An open Arrow file or stream. Immutable.
struct ArrowFile {
  struct Batch {
    std::int64_t offset;
    /// Of a record batch. A damaged one counts as one row, which fails when it is read.
    std::int64_t first_row;
  };

  struct DictionaryBatch {
    std::int64_t offset;
    std::int64_t id;
    std::int64_t size;
    /// It adds to the dictionary, and does not replace it.
    bool is_delta;
  };

  /// Reads the header of each batch, or finds them in the cache.
  explicit ArrowFile(const storage::Source& source);

  std::size_t batch_of(std::int64_t row) const;
  /// The batch of a dictionary that holds `index` for the record batch at `offset`, and the place
  /// in it.
  std::pair<std::int64_t, std::int64_t> find_word(std::int64_t id, std::int64_t index,
                                                  std::int64_t offset) const;

  storage::Source file;
  ArrowSchema schema;
  std::vector<Batch> batches;
  std::int64_t rows = 0;
  /// Sorted by id, and then by offset.
  std::vector<DictionaryBatch> dictionaries;
  /// In a file, a dictionary holds for the batches before it too.
  bool has_footer = false;
};

/// Throws a DataError if the batch disagrees with its first column.
std::int64_t rows_in(const FlatTable& batch);

}  // namespace feedline::arrow

#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "containers/table/held_chunks.h"
#include "formats/parquet/page.h"

namespace feedline::parquet {

/// The data pages of a column chunk, as far as they have been found.
struct PageTable {
  struct Entry {
    std::int64_t offset;
    std::int64_t end;
    /// The rows that start on earlier pages.
    std::int64_t first_row;
    /// Its first entries belong to the row before.
    bool continues_row = false;
  };

  std::vector<Entry> pages;
  /// The rows that start on them, and their entries.
  std::int64_t rows = 0;
  std::int64_t entries = 0;
  /// Where the next header is.
  std::int64_t next = 0;
  bool has_dictionary = false;
  bool is_complete = false;
  /// What keeps the rest from being found.
  std::string error;
  /// The table that this one extends, which other threads may still be reading.
  const PageTable* earlier = nullptr;
};

/// What a shard keeps of each column chunk.
struct KnownPages {
  KnownPages() = default;
  KnownPages(const KnownPages&) = delete;
  KnownPages& operator=(const KnownPages&) = delete;
  ~KnownPages() {
    for (const PageTable* own = table; own != nullptr;) delete std::exchange(own, own->earlier);
  }

  std::atomic<const PageTable*> table = nullptr;
};

/// Finds and decodes the pages of one leaf in one row group. Errors name the page. A short-lived
/// view for one thread, whose members must outlive it.
struct ColumnPages {
  /// A table that holds all of `row`, which counts from the group's start.
  const PageTable& table_for(std::int64_t row) const;
  /// The position in that table of the page on which the row starts.
  static std::size_t position_of(const PageTable& table, std::int64_t row);

  const Page& page(const PageTable& table, std::size_t position) const;
  const Page& dictionary() const;
  /// Whether its values are so large that pages leave them in the file.
  bool has_large_values() const {
    return is_string(leaf.dtype) && chunk.plain_bytes / kLargeValueBytes >= chunk.values;
  }
  void plan(std::int64_t row, ReadPlan& reads) const;

  const storage::Source& file;
  const Leaf& leaf;
  const ColumnChunk& chunk;
  std::int64_t rows;
  KnownPages& known;
  table::HeldChunks& held;

 private:
  std::uint64_t key_for(std::int64_t offset) const;
  const Page& page_at(std::int64_t offset) const;
  const PageTable* known_table(std::int64_t row) const;
  bool read_offset_index(PageTable& table) const;
  void add_next_page(PageTable& table) const;
};

}  // namespace feedline::parquet

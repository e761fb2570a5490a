#include "formats/parquet/column.h"

#include <algorithm>
#include <memory>
#include <tuple>

#include "formats/parquet/thrift.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::parquet {
namespace {

using storage::ChunkCache;

// Old versions of parquet-mr leave the dictionary's header out of a chunk's size.
constexpr std::int64_t kLongestMiscount = 100;

/// A row of a list may go on in the next page, so that must be known too.
bool holds_row(const PageTable& table, std::int64_t row, const Leaf& leaf) {
  if (table.is_complete || !table.error.empty()) return true;
  if (table.pages.empty()) return false;
  return row < table.rows - (leaf.max_repetition > 0 ? 1 : 0);
}

}  // namespace

const PageTable* ColumnPages::known_table(std::int64_t row) const {
  const PageTable* table = known.table.load(std::memory_order_acquire);
  return table != nullptr && holds_row(*table, row, leaf) ? table : nullptr;
}

const PageTable& ColumnPages::table_for(std::int64_t row) const {
  while (known_table(row) == nullptr) {
    const PageTable* earlier = known.table.load(std::memory_order_acquire);
    auto table = std::make_unique<PageTable>(earlier != nullptr ? *earlier : PageTable{});
    if (earlier == nullptr && !read_offset_index(*table)) table->next = chunk.begin;
    // Doubling keeps the copies few, and a first row does not wait for the last page.
    const std::size_t at_least = 2 * table->pages.size();
    while (!table->is_complete && table->error.empty() &&
           (!holds_row(*table, row, leaf) || table->pages.size() < at_least)) {
      try {
        add_next_page(*table);
      } catch (const DataError& error) {
        table->error = fmt::format("page {}: {}", table->pages.size(), error.what());
      }
    }
    table->earlier = earlier;
    // If another thread was quicker, its table may do.
    if (known.table.compare_exchange_strong(earlier, table.get())) std::ignore = table.release();
  }
  const PageTable& table = *known.table.load(std::memory_order_acquire);
  const bool may_go_on = leaf.max_repetition > 0 && !table.is_complete;
  if (row >= table.rows - (may_go_on ? 1 : 0))
    throw DataError(table.error.empty() ? "its pages have fewer rows than the group" : table.error);
  return table;
}

bool ColumnPages::read_offset_index(PageTable& table) const try {
  if (chunk.offset_index_bytes == 0) return false;
  const Tensor bytes = file.bytes(chunk.offset_index, chunk.offset_index_bytes);
  std::vector<PageTable::Entry> pages;
  Thrift in(as_text(bytes.bytes()));
  const auto read_location = [&] {
    PageTable::Entry page{};
    in.fields([&](std::int64_t id) {
      if (id == 1) page.offset = in.size();
      if (id == 2) page.end = page.offset + in.size();
      if (id == 3) page.first_row = in.size();
    });
    const bool follows =
        pages.empty() ? page.first_row == 0 && page.offset >= chunk.begin
                      : page.first_row >= pages.back().first_row && page.offset >= pages.back().end;
    if (!follows || page.end <= page.offset || page.first_row > rows)
      throw DataError("out of order");
    pages.push_back(page);
  };
  in.fields([&](std::int64_t id) {
    if (id == 1) in.items(read_location);
  });
  if (pages.empty()) return false;
  table.has_dictionary = pages[0].offset > chunk.begin;
  table.pages = std::move(pages);
  table.rows = rows;
  return table.is_complete = true;
} catch (const DataError&) {
  return false;  // The headers tell the same.
}

void ColumnPages::add_next_page(PageTable& table) const {
  const PageHeader header = read_page_header(file, table.next);
  if (header.has_rows() && header.values > 0) {
    PageTable::Entry entry{table.next, header.end(), table.rows};
    std::int64_t own_rows = leaf.max_repetition == 0 ? header.values : header.rows;
    if (leaf.max_repetition > 0 && header.kind == PageHeader::Kind::data) {
      // Only its levels tell how many rows it has.
      table::HeldChunks briefly;
      const Page& decoded =
          ColumnPages{file, leaf, chunk, rows, known, briefly}.page_at(table.next);
      own_rows = static_cast<std::int64_t>(decoded.rows());
      entry.continues_row = decoded.repetitions[0] > 0;
    }
    if (own_rows > rows - table.rows) throw DataError("it has more rows than the group");
    table.pages.push_back(entry);
    table.rows += own_rows;
    table.entries += header.values;
  }
  table.has_dictionary |= header.kind == PageHeader::Kind::dictionary;
  table.next = header.end();
  table.is_complete = table.entries >= chunk.values;
  if (!table.is_complete && table.next >= chunk.begin + chunk.stored_bytes + kLongestMiscount)
    throw DataError("the column chunk ends before its last value");
}

std::size_t ColumnPages::position_of(const PageTable& table, std::int64_t row) {
  return std::ranges::upper_bound(table.pages, row, {}, &PageTable::Entry::first_row) -
         table.pages.begin() - 1;
}

std::uint64_t ColumnPages::key_for(std::int64_t offset) const {
  // Damaged metadata may give two columns one page.
  return file.identity().add(offset).add(leaf.number).add(chunk.begin).value();
}

const Page& ColumnPages::page_at(std::int64_t offset) const {
  return held.get(key_for(offset), [&] {
    const PageHeader header = read_page_header(file, offset);
    if (!header.has_rows()) throw DataError("it is no page of data");
    return decode_page(file, header, leaf, chunk.codec,
                       [&]() -> const Page& { return dictionary(); });
  });
}

const Page& ColumnPages::page(const PageTable& table, std::size_t position) const {
  return with_context(
      [&] { return fmt::format("page {}", position); },
      [&]() -> const Page& {
        const Page& found = page_at(table.pages[position].offset);
        const std::int64_t end =
            position + 1 < table.pages.size() ? table.pages[position + 1].first_row : table.rows;
        const std::int64_t expected = end - table.pages[position].first_row;
        if (std::cmp_not_equal(found.rows(), expected))
          fail<DataError>("it has {} rows, and not the stated {}", found.rows(), expected);
        return found;
      });
}

const Page& ColumnPages::dictionary() const {
  return held.get(~key_for(chunk.begin), [&] {
    return with_context("the dictionary page", [&] {
      const PageHeader header = read_page_header(file, chunk.begin);
      if (header.kind != PageHeader::Kind::dictionary) throw DataError("it is missing");
      return decode_page(file, header, leaf, chunk.codec, {});
    });
  });
}

void ColumnPages::plan(std::int64_t row, ReadPlan& reads) const {
  const PageTable* table = known_table(row);
  if (table == nullptr) {
    return reads.postpone(&known, [own = *this, row] {
      table::HeldChunks briefly;
      ColumnPages{own.file, own.leaf, own.chunk, own.rows, own.known, briefly}.table_for(row);
    });
  }
  if (row >= table->rows) return;
  const PageTable::Entry& entry = table->pages[position_of(*table, row)];
  const auto data = ChunkCache::find<Page>(key_for(entry.offset));
  const bool may_use_dictionary = table->has_dictionary && (!data || !data->indices.empty());
  const auto words = may_use_dictionary ? ChunkCache::find<Page>(~key_for(chunk.begin)) : nullptr;
  if (file.is_remote() && may_use_dictionary && !words)
    file.plan(chunk.begin, table->pages[0].offset - chunk.begin, reads);
  if (file.is_remote() && !data) file.plan(entry.offset, entry.end - entry.offset, reads);
  if (!data || std::cmp_greater_equal(row - entry.first_row, data->rows())) return;

  const std::size_t value = data->start_of(row - entry.first_row).value;
  if (const auto& cells = data->cells) cells->plan(file, data->first_cell + value, reads);
  if (!words || value >= data->indices.size()) return;
  if (const auto& cells = words->cells) cells->plan(file, data->indices[value], reads);
}

}  // namespace feedline::parquet

#include "containers/table/spill.h"

#include <algorithm>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"
#include "core/fork.h"
#include "storage/cache/held_entry.h"

// An entry is a run of blocks of cells, a table of the blocks, and the length of that table. A cell
// is its size, its type, its rank and extents, and its elements. One that could not be read has the
// type `any`.

namespace feedline::table {

struct SpillBlock {
  std::uint32_t first_row;
  std::uint32_t offset;
};

namespace {

constexpr std::size_t kSpillBlockBytes = 1024;
constexpr std::int64_t kLongestMeanRow = 32 << 10;
constexpr std::int64_t kRowsToJudge = 256;
// Counting each read would make the threads fight over the counter.
constexpr std::int64_t kCountedEvery = 64;
// Reading in order uses at least this share of each page, on any usual number of ranks.
constexpr std::int64_t kFewestUsedShare = 16;

struct RowsTooLong : std::exception {};

struct CellHeader {
  std::uint32_t size;
  DType dtype;
  std::uint8_t rank;
  std::uint16_t unused = 0;
};

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

void append_cell(const Tensor& value, std::string& block) {
  const auto extents = std::as_bytes(std::span(value.shape().begin(), value.shape().end()));
  const CellHeader header{
      static_cast<std::uint32_t>(sizeof(CellHeader) + extents.size() + value.bytes().size()),
      value.dtype(), static_cast<std::uint8_t>(value.shape().rank())};
  block.append(as_text(bytes_of(header))).append(as_text(extents)).append(as_text(value.bytes()));
}

void write_cells(storage::CacheWriter& writer, const Schema::Entry& field, std::int64_t rows,
                 const Spill::ReadRow& read_row) {
  std::vector<SpillBlock> blocks = {{0, 0}};
  std::string block;
  Slot slot(field);
  for (std::int64_t nth = 0; nth < rows; ++nth) {
    Tensor value;
    try {
      read_row(nth, slot);
      value = slot.take();
    } catch (const DataError&) {
      slot.reset();
    }
    const std::int64_t bytes = writer.size() + std::ssize(value.bytes());
    if (bytes > std::max(nth, kRowsToJudge) * kLongestMeanRow) throw RowsTooLong();
    append_cell(value, block);
    if (block.size() < kSpillBlockBytes && nth + 1 < rows) continue;
    writer.append(as_bytes(block));
    block.clear();
    blocks.push_back(
        {static_cast<std::uint32_t>(nth + 1), static_cast<std::uint32_t>(writer.size())});
  }
  writer.append(std::as_bytes(std::span(blocks)));
  writer.append(bytes_of(std::ssize(blocks)));
}

}  // namespace

class Spill::Entry {
 public:
  /// Null if the entry is damaged.
  static std::unique_ptr<Entry> of(std::unique_ptr<const storage::HeldEntry> file) {
    std::int64_t count = 0;
    const std::int64_t end = file->size() - std::int64_t{sizeof count};
    if (!file->read(end, std::as_writable_bytes(std::span(&count, 1)))) return nullptr;
    auto entry = std::make_unique<Entry>();
    entry->blocks_.resize(count);
    const std::span table = std::as_writable_bytes(std::span(entry->blocks_));
    if (!file->read(end - std::ssize(table), table)) return nullptr;
    entry->file_ = std::move(file);
    return entry;
  }

  bool read(std::int64_t nth, Slot& slot) const {
    const auto end = std::ranges::upper_bound(blocks_, nth, {}, &SpillBlock::first_row);
    const SpillBlock& block = *std::prev(end);
    thread_local std::string cells;
    cells.resize(end->offset - block.offset);
    if (!file_->read(block.offset, std::as_writable_bytes(std::span(cells)))) return false;

    std::size_t at = 0;
    for (std::int64_t row = block.first_row; row < nth; ++row) at += load<std::uint32_t>(cells, at);
    const auto header = load<CellHeader>(cells, at);
    if (header.dtype == DType::any) return false;
    const std::size_t cell_end = at + header.size;
    Shape shape;
    for (at += sizeof header; shape.rank() < header.rank; at += sizeof(std::int64_t))
      shape.push_back(load<std::int64_t>(cells, at));
    const std::span elements = std::as_writable_bytes(std::span(cells)).subspan(at, cell_end - at);
    slot.set(Tensor(header.dtype, shape, elements));
    return true;
  }

 private:
  std::unique_ptr<const storage::HeldEntry> file_;
  /// And one for the end.
  std::vector<SpillBlock> blocks_;
};

Spill::~Spill() { delete entry_.load(); }

bool Spill::read(std::int64_t nth, Slot& slot) const {
  const Entry* entry = entry_.load(std::memory_order_acquire);
  return entry != nullptr && entry->read(nth, slot);
}

bool Spill::count_read(std::int64_t nth, std::span<const std::uint64_t> misses, std::int64_t rows) {
  if (nth % kCountedEvery == 0) rows_read_.fetch_add(kCountedEvery, std::memory_order_relaxed);
  if (misses.empty()) return false;
  const std::scoped_lock lock(fork_safe_mutex<Spill>());
  if (is_due_) return false;
  for (const std::uint64_t key : misses) repeats_ += decoded_.insert(key).second ? 0 : 1;
  // By then, decoding again has cost what writing them all will.
  const std::int64_t pages = std::ssize(decoded_);
  is_due_ = repeats_ >= pages && repeats_ * rows > kFewestUsedShare * rows_read_ * pages;
  return is_due_;
}

void Spill::write(std::uint64_t key, const Schema::Entry& field, std::int64_t rows,
                  const ReadRow& read_row, std::atomic<std::int64_t>& room) try {
  if (room <= 0) return;
  auto file = storage::HeldEntry::of(
      key, [&](storage::CacheWriter& writer) { write_cells(writer, field, rows, read_row); });
  if (!file || room.fetch_sub(file->size()) < file->size()) return;
  entry_.store(Entry::of(std::move(file)).release(), std::memory_order_release);
} catch (const RowsTooLong&) {
  return;
}

}  // namespace feedline::table

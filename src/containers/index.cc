#include "containers/index.h"

#include <algorithm>

#include "core/progress.h"

namespace feedline::storage {
namespace {

constexpr std::int64_t kPageRows = 1024;
constexpr std::int64_t kCellBytes = sizeof(std::int64_t);

void build(const Source& source, const Index::Scan& scan, const Sink& sink) {
  Progress progress("Indexing", source.size());
  std::int64_t reached = 0;
  scan(source, [&](std::initializer_list<std::int64_t> row) {
    sink(std::as_bytes(std::span(row)));
    if (*row.begin() - reached < 1 << 16) return;
    progress.advance(*row.begin() - reached);
    reached = *row.begin();
    progress.poll();
  });
}

}  // namespace

Index::Index(const Source& source, std::string_view kind, int columns, Scan scan)
    : blob_(derived_blob(
          source.identity().add("index").add(kind).value(),
          [source, scan = std::move(scan)](const Sink& sink) { build(source, scan, sink); })),
      columns_(columns),
      size_(blob_->size() / kCellBytes / columns),
      pages_((size_ + kPageRows - 1) / kPageRows) {}

Index::~Index() {
  for (const auto& page : pages_) delete page.load();
}

const std::int64_t* Index::operator[](std::int64_t row) const {
  std::atomic<const Page*>& place = pages_[row / kPageRows];
  const Page* page = place.load(std::memory_order_acquire);
  if (page == nullptr) {
    const std::int64_t first = row / kPageRows * kPageRows;
    auto fresh = std::make_unique<Page>(std::min(kPageRows, size_ - first) * columns_);
    blob_->read(first * columns_ * kCellBytes, std::as_writable_bytes(std::span(*fresh)));
    // Another thread may have been quicker.
    if (place.compare_exchange_strong(page, fresh.get())) page = fresh.release();
  }
  return &(*page)[row % kPageRows * columns_];
}

}  // namespace feedline::storage

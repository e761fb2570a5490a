#include <feedline/config.h>

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"
#include "core/table.h"
#include "views/cache.h"

namespace feedline {
namespace {

/// Pooled memory is rounded up, and each buffer is a mapping, of which a process may have few.
Tensor tight_copy(const Tensor& value) {
  std::shared_ptr<void> memory = allocate_aligned(value.bytes().size());
  const std::span data(static_cast<std::byte*>(memory.get()), value.bytes().size());
  std::ranges::copy(value.bytes(), data.begin());
  return {value.dtype(), value.shape(), data, std::move(memory)};
}

class MemoryCache final : public CachedView {
 public:
  explicit MemoryCache(const Dataset& base)
      : CachedView(base),
        table_(base.schema(), base.size(), BufferPool::shared()),
        kept_(base.size()) {
    Progress progress("Caching in memory", base.size());
    parallel_runs(base.size(), usable_cpus(), progress, [&](auto begin, auto end) {
      Table::Writer writer(table_);
      for (auto index = begin; index < end; ++index) kept_[index] = keep(writer, index) ? 1 : 0;
      writer.finish();
      progress.advance(end - begin);
    });
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    if (kept_[index] == 0) return base().read(index, context, row);
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (row[field] == nullptr) continue;
      const Column& column = table_.column(field);
      if (const auto* stacked = std::get_if<Tensor>(&column)) {
        const std::span<std::byte> out = row[field]->allocate(row[field]->feature().shape);
        std::copy_n(stacked->data() + (index * out.size()), out.size(), out.data());
      } else {
        row[field]->set(std::get<1>(column)[index]);
      }
    }
  }

 private:
  bool keep(Table::Writer& writer, std::int64_t index) try {
    writer.read(base(), index, {.position = index}, index);
    for (std::size_t field = 0; field < base().schema().size(); ++field) {
      if (auto* list = std::get_if<1>(&table_.column(field)); list != nullptr && (*list)[index])
        (*list)[index] = tight_copy((*list)[index]);
    }
    return true;
  } catch (const DataError&) {
    return false;
  }

  Table table_;
  std::vector<std::uint8_t> kept_;
};

}  // namespace

Dataset cache_in_memory(const Dataset& base) {
  return Dataset(std::make_shared<MemoryCache>(base));
}

}  // namespace feedline

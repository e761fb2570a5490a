#include "views/lengths.h"

#include <feedline/config.h>
#include <feedline/error.h>

#include <deque>

#include "core/batched.h"
#include "core/hash.h"
#include "core/parallel.h"
#include "core/row.h"
#include "core/stored_vector.h"
#include "storage/cache/cache.h"

namespace feedline {
namespace {

std::vector<std::int64_t> measure(const Reader& reader, std::size_t field) {
  const PendingType type = vector_pending_type(reader, field);
  std::vector<std::int64_t> lengths(reader.size());
  Progress progress("Measuring documents", reader.size());
  parallel_runs(reader.size(), usable_cpus(), progress, [&](auto begin, auto end) {
    Slot slot(reader.schema().at(field));
    RowBuilder row(reader.schema().size());
    row[field] = &slot;
    BatchedValues batched;
    std::deque<std::pair<std::int64_t, Tensor>> values;
    const auto flush = [&] {
      batched.compute();
      for (const auto& [index, value] : values)
        lengths[index] = value.dtype() == DType::none ? 0 : value.shape()[0];
      values.clear();
    };
    for (auto index = begin; index < end; ++index) {
      try {
        slot.reset();
        slot.accept_pending(type);
        reader.read(index, {.position = index}, row.row());
        if (const auto stored =
                type == &typeid(StoredVector) ? slot.take_pending<StoredVector>() : nullptr) {
          lengths[index] = stored->length();
        } else {
          batched.take(slot, values.emplace_back(index, Tensor()).second);
        }
      } catch (const DataError&) {
        lengths[index] = kBadLength;
      }
      if (batched.empty() || batched.is_full()) flush();
    }
    flush();
    progress.advance(end - begin);
  });
  return lengths;
}

}  // namespace

PendingType vector_pending_type(const Reader& reader, std::size_t field) {
  if (reader.size() == 0) return nullptr;
  const Reader::Location found = reader.locate(0, field, 0);
  const bool is_stored = found.field < found.reader->schema().size() &&
                         found.reader->pending_type(found.field) == &typeid(StoredVector);
  return is_stored ? &typeid(StoredVector) : &typeid(BatchedValue);
}

std::vector<std::int64_t> lengths_of(const Reader& reader, std::size_t field) {
  const std::optional<std::uint64_t> content = reader.content_hash();
  if (!content) return measure(reader, field);
  std::vector<std::int64_t> lengths;
  const auto entry = storage::cached(Hash().add("lengths").add(*content).add(field).value(),
                                     [&](storage::CacheWriter& writer) {
                                       lengths = measure(reader, field);
                                       writer.append(std::as_bytes(std::span(lengths)));
                                     });
  if (std::ssize(lengths) == reader.size()) return lengths;
  lengths.resize(reader.size());
  return entry && entry->read(0, std::as_writable_bytes(std::span(lengths)))
             ? lengths
             : measure(reader, field);
}

}  // namespace feedline

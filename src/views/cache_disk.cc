#include <feedline/config.h>

#include <mutex>

#include "core/batched.h"
#include "core/parallel.h"
#include "storage/cache/held_entry.h"
#include "views/cache.h"

// The entry holds each field of each sample as a Header and its bytes, in whatever order the
// threads finished them. At its end is the offset of every header, by sample and then by field.

namespace feedline {
namespace {

constexpr std::int64_t kNotKept = -1;

struct Header {
  Shape shape;
  std::int64_t dtype;
  std::int64_t bytes;
};

template <class T>
std::span<std::byte> bytes_of(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

void write_samples(const Reader& reader, storage::CacheWriter& writer) {
  const std::size_t fields = reader.schema().size();
  std::vector<std::int64_t> offsets(reader.size() * fields, kNotKept);
  std::mutex mutex;
  const auto write_sample = [&](std::int64_t index, std::span<const Tensor> values) {
    const std::scoped_lock lock(mutex);
    for (std::size_t field = 0; const Tensor& value : values) {
      Header header{value.shape(), static_cast<std::int64_t>(value.dtype()),
                    std::ssize(value.bytes())};
      offsets[(index * fields) + field++] = writer.size();
      writer.append(bytes_of(header));
      writer.append(value.bytes());
    }
  };

  Progress progress("Caching on disk", reader.size());
  parallel_runs(reader.size(), usable_cpus(), progress, [&](auto begin, auto end) {
    read_valid_samples(reader, begin, end, write_sample);
    progress.advance(end - begin);
  });
  writer.append(std::as_bytes(std::span(offsets)));
}

class DiskCache final : public CachedView {
 public:
  DiskCache(const Dataset& base, std::unique_ptr<const storage::HeldEntry> entry)
      : CachedView(base), entry_(std::move(entry)) {}

  void read(std::int64_t index, const Context& context, Row row) const override {
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (row[field] != nullptr && !read_field(index, field, *row[field])) {
        return base().read(index, context, row);
      }
    }
  }

 private:
  bool read_field(std::int64_t index, std::size_t field, Slot& slot) const {
    const std::size_t from_end = ((size() - index) * schema().size()) - field;
    std::int64_t offset = 0;
    Header header{};
    if (!entry_->read(entry_->size() - std::int64_t(from_end * sizeof offset), bytes_of(offset)) ||
        offset == kNotKept || !entry_->read(offset, bytes_of(header))) {
      return false;
    }
    offset += sizeof header;
    const auto dtype = static_cast<DType>(header.dtype);
    if (item_size(dtype) != 0) return entry_->read(offset, slot.allocate(dtype, header.shape));

    const Tensor stored = Tensor::empty(DType::uint8, {header.bytes});
    if (!entry_->read(offset, stored.bytes())) return false;
    slot.set({dtype, header.shape, stored.bytes()});
    return true;
  }

  std::unique_ptr<const storage::HeldEntry> entry_;
};

}  // namespace

Dataset cache_on_disk(const Dataset& base, std::string_view user_key) {
  std::optional<std::uint64_t> key = user_key.empty()
                                         ? base.reader()->content_hash()
                                         : Derived::hash_trusting_functions(*base.reader());
  if (key) key = Hash().add("samples").add(*key).add(user_key).value();
  auto entry = storage::HeldEntry::of(
      key, [&](storage::CacheWriter& writer) { write_samples(*base.reader(), writer); });
  return entry ? Dataset(std::make_shared<DiskCache>(base, std::move(entry))) : base;
}

}  // namespace feedline

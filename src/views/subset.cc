#include "core/error.h"
#include "views/chunks.h"
#include "views/concat.h"

namespace feedline {
namespace {

/// Some of the base's samples, in any order.
class Subset : public View {
 public:
  using View::View;

  std::string describe() const override { return fmt::format("take {} of the samples", size()); }
  void read(std::int64_t index, const Context& context, Row row) const override {
    base().read(base_index(index), context, row);
  }
  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return base().locate(base_index(index), field, epoch);
  }
  std::vector<std::int64_t> chunk_starts() const override {
    return chunks_of_subset(base(), size(), [&](std::int64_t index) { return base_index(index); });
  }
  std::uint64_t fingerprint() const override { return choice().add(base().fingerprint()).value(); }

 private:
  std::optional<Hash> difference() const override { return choice(); }
  virtual std::int64_t base_index(std::int64_t index) const = 0;
  virtual Hash choice() const = 0;
};

class Slice final : public Subset {
 public:
  Slice(const Dataset& base, std::int64_t start, std::int64_t step, std::int64_t size)
      : Subset(base), start_(start), step_(step), size_(size) {}

  static Hash identity(std::int64_t start, std::int64_t step, std::int64_t size) {
    return Hash().add("slice").add(start).add(step).add(size);
  }

  std::int64_t size() const override { return size_; }

 private:
  std::int64_t base_index(std::int64_t index) const override { return start_ + (index * step_); }
  Hash choice() const override { return identity(start_, step_, size_); }

  std::int64_t start_;
  std::int64_t step_;
  std::int64_t size_;
};

class Selection final : public Subset {
 public:
  Selection(const Dataset& base, std::vector<std::int64_t> indices)
      : Subset(base), indices_(std::move(indices)) {}

  std::int64_t size() const override { return std::ssize(indices_); }

 private:
  std::int64_t base_index(std::int64_t index) const override { return indices_[index]; }
  Hash choice() const override {
    return Hash().add("take").add(std::as_bytes(std::span(indices_)));
  }

  std::vector<std::int64_t> indices_;
};

}  // namespace

Dataset Dataset::slice(std::int64_t start, std::int64_t stop, std::int64_t step) const {
  require(step != 0, "a slice's step must not be 0");
  const std::int64_t lowest = step > 0 ? 0 : -1;
  if (std::min(start, stop) < lowest || std::max(start, stop) > size() + lowest) {
    fail<IndexError>("the slice from {} to {} leaves the {} samples", start, stop, size());
  }
  const bool is_empty = step > 0 ? stop <= start : stop >= start;
  const std::int64_t count = is_empty ? 0 : 1 + ((stop - start - (step > 0 ? 1 : -1)) / step);
  if (const auto* concat = dynamic_cast<const Concat*>(reader_.get());
      concat != nullptr && step == 1) {
    return concat->cut(start, start + count,
                       Slice::identity(start, step, count).add(concat->fingerprint()).value());
  }
  return Dataset(std::make_shared<Slice>(*this, start, step, count));
}

Dataset Dataset::take(std::vector<std::int64_t> indices) const {
  const std::int64_t count = size();
  for (std::int64_t& index : indices) index = checked_index(index, count);
  return Dataset(std::make_shared<Selection>(*this, std::move(indices)));
}

Dataset Dataset::shard(std::int64_t k, std::int64_t n) const {
  require(k >= 0 && k < n && n <= INT32_MAX, "there is no shard {} of {}", k, n);
  const auto edge = [&](std::int64_t i) { return (size() / n * i) + (size() % n * i / n); };
  return slice(edge(k), edge(k + 1));
}

}  // namespace feedline

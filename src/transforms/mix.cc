#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/permutation.h"
#include "transforms/view.h"

namespace feedline {
namespace {

__extension__ using Wide = __int128;

class Mix final : public Combination {
 public:
  /// An epoch draws `quotas[i]` samples from part i.
  Mix(const std::vector<Dataset>& parts, Schema schema, const std::vector<std::int64_t>& quotas)
      : Combination(parts, std::move(schema),
                    Hash().add("mix").add(std::as_bytes(std::span(quotas)))),
        quotas_(quotas),
        size_(std::reduce(quotas.begin(), quotas.end())) {
    for (std::size_t i = 0; i < parts.size(); ++i) orders_.emplace_back(parts[i].size(), Random(i));
  }

  std::int64_t size() const override { return size_; }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const Location found = find(index, context.epoch);
    read_widened(*found.reader, found.index, context, row);
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    const Location found = find(index, epoch);
    return found.reader->locate(found.index, field, epoch);
  }

  bool is_random() const override {
    for (std::size_t i = 0; i < part_count(); ++i) {
      if (quotas_[i] > 0 && quotas_[i] % part(i).size() != 0) return true;
    }
    return Combination::is_random();
  }

 private:
  /// Each part takes evenly spaced places among those that the parts before it left.
  Location find(std::int64_t index, std::int64_t epoch) const {
    std::int64_t places = size_;
    for (std::size_t i = 0;; places -= quotas_[i++]) {
      const auto taken_before = [&](std::int64_t place) {
        return static_cast<std::int64_t>(Wide{place} * quotas_[i] / places);
      };
      const std::int64_t nth = taken_before(index);
      if (taken_before(index + 1) > nth) {
        // One fixed order for every round keeps any stretch of draws free of repeats.
        const Wide draw = (Wide{epoch} * quotas_[i]) + nth;
        return {&part(i), orders_[i](static_cast<std::int64_t>(draw % part(i).size()))};
      }
      index -= nth;
    }
  }

  std::vector<std::int64_t> quotas_;
  std::int64_t size_;
  std::vector<Permutation> orders_;
};

}  // namespace

Dataset mix(const std::vector<Dataset>& datasets, const std::vector<double>& ratios,
            std::optional<std::int64_t> length) {
  std::vector<Dataset> parts = datasets;
  Schema schema = align_fields(parts);
  require(ratios.size() == parts.size(), "there are {} ratios for {} datasets", ratios.size(),
          parts.size());
  const double total = std::accumulate(ratios.begin(), ratios.end(), 0.0);
  require(total > 0 && std::isfinite(total), "the ratios must have a positive sum");

  std::int64_t all = 0;
  for (const Dataset& dataset : parts) all += dataset.size();
  const std::int64_t size = length.value_or(all);
  require(size >= 0 && size <= std::int64_t{1} << 52, "length is out of range: {}", size);

  std::vector<std::int64_t> quotas;
  double share = 0;
  std::int64_t given = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    require(ratios[i] >= 0, "a ratio must not be negative, got {}", ratios[i]);
    share += ratios[i];
    quotas.push_back(std::llround(share / total * static_cast<double>(size)) - given);
    given += quotas.back();
    require(ratios[i] == 0 || parts[i].size() > 0, "cannot draw from dataset {}: it is empty", i);
    require(ratios[i] == 0 || size == 0 || quotas.back() > 0,
            "dataset {} would never be drawn from in {} samples: raise length", i, size);
  }
  return Dataset(std::make_shared<Mix>(parts, std::move(schema), quotas));
}

}  // namespace feedline

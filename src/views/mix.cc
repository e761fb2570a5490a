#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/permutation.h"
#include "core/view.h"
#include "views/alignment.h"
#include "views/interleaving.h"

namespace feedline {
namespace {

class Mix final : public Combination {
 public:
  /// An epoch draws `quotas[i]` samples from part i.
  Mix(const std::vector<Dataset>& parts, Schema schema, const std::vector<std::int64_t>& quotas)
      : Combination(parts,
                    Description::of(parts, std::move(schema),
                                    Hash().add("mix").add(std::as_bytes(std::span(quotas)))),
                    true),
        turns_(quotas) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      orders_.emplace_back(parts[i].size(), Random(i));
      depends_on_epoch_ |= quotas[i] > 0 && quotas[i] % parts[i].size() != 0;
    }
  }

  std::int64_t size() const override { return turns_.size(); }
  std::string describe() const override { return "mix"; }
  bool is_random() const override { return depends_on_epoch_ || Combination::is_random(); }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const Choice found = choose(index, context.pass_or_epoch());
    Context inner = context;
    inner.pass = found.pass;
    read_widened(found.part, found.index, inner, row);
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    const Choice found = choose(index, epoch);
    return found.part.locate(found.index, field, found.pass);
  }

 private:
  struct Choice {
    const Reader& part;
    std::int64_t index;
    /// A part that is a mix itself moves on with each pass through it, and so skips nothing.
    std::int64_t pass;
  };

  Choice choose(std::int64_t index, std::int64_t epoch) const {
    __extension__ using Wide = __int128;
    const auto [i, nth] = turns_[index];
    const Wide draw = (Wide{epoch} * turns_.quota(i)) + nth;
    const std::int64_t size = part(i).size();
    // One fixed order for every pass keeps any stretch of draws free of repeats.
    return {part(i), orders_[i](static_cast<std::int64_t>(draw % size)),
            static_cast<std::int64_t>((draw / size) & INT64_MAX)};
  }

  Interleaving turns_;
  std::vector<Permutation> orders_;
  bool depends_on_epoch_ = false;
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

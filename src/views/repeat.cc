#include "core/error.h"
#include "core/view.h"

namespace feedline {
namespace {

class Repeat final : public View {
 public:
  Repeat(const Dataset& base, std::int64_t times) : View(base, times > 1), times_(times) {}

  std::int64_t size() const override { return base().size() * times_; }
  std::string describe() const override { return fmt::format("repeat {} times", times_); }
  std::uint64_t fingerprint() const override {
    return identity().add(base().fingerprint()).value();
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    Context inner = context;
    inner.pass = pass_of(index, context.pass_or_epoch());
    base().read(index % base().size(), inner, row);
  }
  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return base().locate(index % base().size(), field, pass_of(index, epoch));
  }

  std::vector<std::int64_t> chunk_starts() const override {
    std::vector<std::int64_t> starts = base().chunk_starts();
    const std::size_t once = starts.size();
    for (std::size_t nth = once; nth < once * times_; ++nth)
      starts.push_back(starts[nth - once] + base().size());
    return starts;
  }

 private:
  /// A mix below moves on with each repetition, as it would with each epoch.
  std::int64_t pass_of(std::int64_t index, std::int64_t epoch) const {
    const std::uint64_t pass =
        (static_cast<std::uint64_t>(epoch) * times_) + (index / base().size());
    return static_cast<std::int64_t>(pass & INT64_MAX);
  }

  Hash identity() const { return Hash().add("repeat").add(times_); }
  std::optional<Hash> difference() const override { return identity(); }

  std::int64_t times_;
};

}  // namespace

Dataset Dataset::repeat(std::int64_t times) const {
  require(times >= 1, "a dataset must be repeated at least once, not {} times", times);
  require(Shape{size(), times}.elements() <= std::int64_t{1} << 52, "there are too many samples");
  return Dataset(std::make_shared<Repeat>(*this, times));
}

}  // namespace feedline

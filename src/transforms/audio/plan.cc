#include "transforms/audio/plan.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/row.h"
#include "core/stopwatch.h"
#include "media/audio/samples.h"
#include "transforms/audio/ops.h"
#include "transforms/view.h"

namespace feedline::audio {
namespace {

constexpr std::string_view kRateField = "sample_rate";

template <class Kind>
std::shared_ptr<const Kind> as(const OpPtr& op) {
  return std::dynamic_pointer_cast<const Kind>(op);
}

/// Resamples a field from the rate that each sample states. Without `to`, it restates that rate.
class Resampled final : public View {
 public:
  Resampled(const Dataset& base, std::string_view field, const std::string& to,
            std::shared_ptr<const Resample> op)
      : View(base),
        schema_(base.schema()),
        input_(schema_.position(field)),
        output_(to.empty() ? input_ : schema_.size()),
        rate_(schema_.position(kRateField)),
        op_(std::move(op)) {
    require(!schema_.contains(to), "there already is a field '{}'", to);
    Feature output = with_context(fmt::format("field '{}': {}", field, op_->describe()), [&] {
      return op_->is_settled() ? op_->output(schema_[field])
                               : op_->output_at_any_rate(schema_[field]);
    });
    output.ops_applied = schema_[field].ops_applied + 1;
    schema_.set(to.empty() ? std::string(field) : to, output);
  }

  const Schema& schema() const override { return schema_; }

  std::optional<std::uint64_t> content_hash() const override {
    return derived_content_hash(Hash().add(input_).add(output_).add(op_->describe()));
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return base().locate(index, field == output_ ? input_ : field, epoch);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const Schema& inherited = base().schema();
    Slot own_sound(inherited.at(input_));
    Slot own_rate(inherited.at(rate_));
    RowBuilder inner(inherited.size());
    for (std::size_t field = 0; field < inherited.size(); ++field) inner[field] = row[field];
    const bool replaces = input_ == output_;
    if (replaces) inner[input_] = inner[rate_] = nullptr;
    if (row[output_] != nullptr && inner[input_] == nullptr) inner[input_] = &own_sound;
    if (row[output_] != nullptr && inner[rate_] == nullptr) inner[rate_] = &own_rate;
    base().read(index, context, inner.row());

    if (replaces && row[rate_] != nullptr)
      row[rate_]->set(Tensor::scalar(op_->options().sample_rate));
    if (row[output_] == nullptr) return;
    const Stopwatch stopwatch(time_in_transforms);
    with_context(
        [&] { return source_of(base(), index, input_, context.epoch); },
        [&] { op_->apply_at(rate_in(*inner[rate_]), inner[input_]->view(), *row[output_]); });
  }

 private:
  int rate_in(const Slot& slot) const {
    if (const std::optional<int> known = op_->options().input_rate) return *known;
    const auto rate = slot.view().to(DType::float64).item<double>();
    if (rate < 1 || rate > media::kHighestRate || rate != std::floor(rate))
      fail<DataError>("its sample_rate is {}", rate);
    return static_cast<int>(rate);
  }

  Schema schema_;
  std::size_t input_;
  std::size_t output_;
  std::size_t rate_;
  std::shared_ptr<const Resample> op_;
};

}  // namespace

Ops fuse(Ops ops) {
  for (std::size_t i = 1; i < ops.size(); ++i) {
    const auto first = as<Decode>(ops[i - 1]);
    const auto second = as<Resample>(ops[i]);
    if (!first || !second || second->is_settled() || first->options().sample_rate) continue;
    DecodeOptions both = first->options();
    both.sample_rate = second->options().sample_rate;
    both.quality = second->options().quality;
    ops[i - 1] = decode(both);
    ops.erase(ops.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return ops;
}

std::optional<Dataset> map_with_rate_field(const Dataset& dataset, std::string_view field,
                                           const Ops& ops, const MapOptions& options) {
  const Schema& schema = dataset.schema();
  const auto found =
      std::ranges::find_if(ops, [](const OpPtr& op) { return as<Resample>(op) || as<Decode>(op); });
  if (found == ops.end() || !as<Resample>(*found) || !schema.contains(kRateField) ||
      schema[kRateField].shape.rank() > 0 || (field != "audio" && schema[field].sample_rate > 0)) {
    return std::nullopt;
  }
  const std::string to = options.to == field ? "" : options.to;
  const std::string target = to.empty() ? std::string(field) : to;
  auto op = as<Resample>(*found);
  if (!op->is_settled()) op = as<Resample>(op->settled_on(dataset.select({std::string(field)})));
  require(to.empty() || found == ops.begin(), "with to=, resample must be the first op");
  const Dataset before = found == ops.begin() ? dataset : dataset.map(field, {ops.begin(), found});
  const Dataset resampled(std::make_shared<Resampled>(before, field, to, op));
  return found + 1 == ops.end() ? resampled : resampled.map(target, Ops(found + 1, ops.end()));
}

}  // namespace feedline::audio

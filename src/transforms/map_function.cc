#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/row.h"
#include "core/schema.h"
#include "core/stopwatch.h"
#include "storage/read_plan.h"
#include "transforms/view.h"

namespace feedline {
namespace {

class FunctionMap final : public View {
 public:
  FunctionMap(const Dataset& base, Dataset::RandomFunction function, bool is_random,
              const Schema& declared)
      : View(base), function_(std::move(function)), is_random_(is_random) {
    require_on_host(base.schema(), "map functions");
    for (const auto& field : base.schema()) place_ = std::max(place_, field.value.ops_applied);
    infer_schema(declared);
  }

  const Schema& schema() const override { return schema_; }
  bool is_random() const override { return is_random_ || base().is_random(); }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    Location location =
        base().locate(index, base().schema().find(schema_.at(field).name).value_or(0), epoch);
    location.field = ReadPlan::kEveryField;
    return location;
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    Sample sample = read_sample(base(), index, context);
    const Stopwatch stopwatch(time_in_transforms);
    with_context([&] { return source_of(base(), index, 0, context.epoch); },
                 [&] { write_sample(call(std::move(sample), context), schema_, row); });
  }

 private:
  Sample call(Sample sample, const Context& context) const {
    return function_(std::move(sample), context.random().fork_named("function").fork(place_));
  }

  void infer_schema(const Schema& declared) {
    SchemaInference inference(declared);
    std::set<std::string> reshaped;
    SchemaInference::survey(size(), [&](std::int64_t index) {
      const Sample before = read_sample(base(), index, {.position = index});
      with_context(source_of(base(), index), [&] {
        const Sample after = call(before, {.position = index});
        inference.observe(after);
        for (const auto& [name, value] : after) {
          if (!before.contains(name) || before[name].dtype() != value.dtype() ||
              before[name].shape() != value.shape()) {
            reshaped.insert(name);
          }
        }
      });
    });

    for (const auto& [name, inferred] :
         size() > 0 || !declared.empty() ? inference.result() : base().schema()) {
      // A field that keeps its form keeps its feature: files that happen to be equally long stay
      // bytes.
      const bool kept = !declared.contains(name) && !reshaped.contains(name);
      Feature feature = kept ? base().schema()[name] : inferred;
      feature.ops_applied = is_random_ ? place_ + 1 : place_;
      schema_.append(name, feature);
    }
    require(!schema_.empty(), "the function returns no fields");
  }

  Dataset::RandomFunction function_;
  bool is_random_;
  std::uint32_t place_ = 0;
  Schema schema_;
};

}  // namespace

Dataset Dataset::map(Function function, const Schema& schema) const {
  auto without_random = [function = std::move(function)](Sample sample, Random /*unused*/) {
    return function(std::move(sample));
  };
  return Dataset(std::make_shared<FunctionMap>(*this, std::move(without_random), false, schema));
}

Dataset Dataset::map(RandomFunction function, const Schema& schema) const {
  return Dataset(std::make_shared<FunctionMap>(*this, std::move(function), true, schema));
}

}  // namespace feedline

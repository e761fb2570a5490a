#include <algorithm>

#include "core/error.h"
#include "core/row.h"
#include "core/schema.h"
#include "core/stopwatch.h"
#include "core/view.h"
#include "storage/prefetch/read_plan.h"
#include "views/function_schema.h"

namespace feedline {
namespace {

class FunctionMap final : public View {
 public:
  FunctionMap(const Dataset& base, Dataset::RandomFunction function, bool is_random,
              const Schema& declared, std::string description)
      : View(base),
        function_(std::move(function)),
        is_random_(is_random),
        description_(std::move(description)) {
    require_on_host(base.schema(), "map functions");
    for (const auto& field : base.schema()) place_ = std::max(place_, field.value.ops_applied);
    infer_schema(declared);
  }

  const Schema& schema() const override { return schema_; }
  bool is_random() const override { return is_random_ || base().is_random(); }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    Location location = base().locate(index, origins_[field].value_or(0), epoch);
    location.field = ReadPlan::kEveryField;
    return location;
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    for (const std::size_t field : left_behind_) {
      require(
          row[field] == nullptr,
          "field '{}' cannot follow its image through a function that changes the image's size: "
          "move it there too, select the other fields, or declare it in schema= if it still fits",
          schema_.at(field).name);
    }
    Sample sample = read_input(index, context, row);
    const Stopwatch stopwatch(context.transform_time);
    with_context([&] { return source_of(base(), index, 0, context.pass_or_epoch()); },
                 [&] { write_sample(checked_call(std::move(sample), context), schema_, row); });
  }

  void explain(Explanation& explanation, const Explanation::Demand& /*demand*/) const override {
    explanation.add_reader(base(), Explanation::all_fields(base()));
    explanation.add_line("call " + description_);
  }

 private:
  /// A field that is padded afterwards may vary on its way in, too.
  Sample read_input(std::int64_t index, const Context& context, Row row) const {
    const Schema& fields = base().schema();
    std::vector<Slot> slots(fields.begin(), fields.end());
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (const auto origin = origins_[field]) with_extents_of(row[field], slots[*origin]);
    }
    return read_sample(base(), index, context, slots);
  }

  Sample call(Sample sample, const Context& context) const {
    return function_(std::move(sample), context.random().fork_named("function").fork(place_));
  }

  void infer_schema(const Schema& declared) {
    FunctionSchema inference(base().schema(), declared);
    SchemaInference::probe(size(), [&](std::int64_t index) {
      const Sample sample = read_sample(base(), index, {.position = index});
      // The function may write into what it gets.
      Sample before;
      for (const auto& [name, value] : sample) before.append(name, value.clone());
      with_context(source_of(base(), index),
                   [&] { inference.observe(before, call(sample, {.position = index})); });
    });

    for (auto [name, feature] :
         size() > 0 || !declared.empty() ? inference.result() : base().schema()) {
      const std::string origin = inference.origin_of(name);
      const bool is_declared =
          declared.contains(name) && declared[name].box_format != BoxFormat::none;
      if (feature.box_format != BoxFormat::none && !is_declared) kept_boxes_.append(name, origin);
      if (inference.is_left_behind(name) && !declared.contains(name)) {
        left_behind_.push_back(schema_.size());
        feature.image = "";
      }
      origins_.push_back(base().schema().find(origin));
      feature.ops_applied = is_random_ ? place_ + 1 : place_;
      schema_.append(name, feature);
    }
    require(!schema_.empty(), "the function returns no fields");
  }

  /// Also sees that it leaves alone the boxes whose format was kept on the first samples' word.
  Sample checked_call(Sample sample, const Context& context) const {
    Sample before;
    for (const auto& [name, origin] : kept_boxes_) before.append(name, sample[origin].clone());
    Sample after = call(std::move(sample), context);
    for (const auto& [name, boxes] : before) {
      require(!after.contains(name) || same_value(boxes, after[name]),
              "the function has changed the boxes in '{}': declare their format in schema=", name);
    }
    return after;
  }

  Dataset::RandomFunction function_;
  bool is_random_;
  std::string description_;
  std::uint32_t place_ = 0;
  Schema schema_;
  /// For each field, the one of the base that it comes from.
  std::vector<std::optional<std::size_t>> origins_;
  /// Annotations that no longer fit their image.
  std::vector<std::size_t> left_behind_;
  /// With their names in the base.
  Named<std::string> kept_boxes_;
};

}  // namespace

Dataset Dataset::map(Function function, const Schema& schema, std::string description) const {
  auto without_random = [function = std::move(function)](Sample sample, Random /*unused*/) {
    return function(std::move(sample));
  };
  return Dataset(std::make_shared<FunctionMap>(*this, std::move(without_random), false, schema,
                                               std::move(description)));
}

Dataset Dataset::map(RandomFunction function, const Schema& schema, std::string description) const {
  return Dataset(std::make_shared<FunctionMap>(*this, std::move(function), true, schema,
                                               std::move(description)));
}

}  // namespace feedline

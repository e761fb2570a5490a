#include <feedline/function.h>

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

/// Replaces each sample by what a function makes of it.
class FunctionMap : public View, public CallsFunction {
 public:
  FunctionMap(const Dataset& base, std::shared_ptr<const SampleFunction> function)
      : View(base), function_(std::move(function)) {
    require_on_host(base.schema(), "map functions");
    for (const auto& field : base.schema()) place_ = std::max(place_, field.value.ops_applied);
  }

  /// Called once, before any other method. Returns what it has learnt.
  Value infer(const FunctionOptions& options) {
    FunctionSchema inference(base().schema(), options.declared);
    if (options.inferred.is_null()) {
      SchemaInference::probe(size(), [&](std::int64_t index) { probe(index, inference); });
    } else {
      inference.restore(options.inferred);
    }
    is_random_ = function_->is_random();
    adopt(inference, options.declared);
    return inference.store();
  }

  const Schema& schema() const override { return schema_; }
  bool is_random() const override { return is_random_ || base().is_random(); }

  Hash outline() const override {
    Hash hash = Hash().add(function_->name());
    return add_forms(hash, schema_);
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    Location location = base().locate(index, origins_[field].value_or(0), epoch);
    location.field = ReadPlan::kEveryField;
    return location;
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    require_aligned(row);
    const Schema& fields = base().schema();
    std::vector<Slot> slots(fields.begin(), fields.end());
    // A field that is padded afterwards may vary on its way in, too.
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (const auto origin = origins_[field]) with_extents_of(row[field], slots[*origin]);
    }
    write(index, read_sample(base(), index, context, slots), context, row);
  }

  void explain(Explanation& explanation, const Explanation::Demand& /*demand*/) const override {
    explanation.add_reader(base(), Explanation::all_fields(base()));
    explanation.add_line("call " + function_->describe());
  }

 protected:
  /// What becomes of a whole sample.
  virtual Sample transformed(std::int64_t index, Sample sample, const Context& context) const {
    return call(index, std::move(sample), context);
  }
  virtual bool writes(const std::string& /*field*/) const { return true; }
  virtual Random keyed(const Random& random) const { return random; }

  void require_aligned(Row row) const {
    for (const std::size_t field : left_behind_) {
      require(
          row[field] == nullptr,
          "field '{}' cannot follow its image through a function that changes the image's size: "
          "move it there too, select the other fields, or declare it in schema= if it still fits",
          schema_.at(field).name);
    }
  }

  Sample call(std::int64_t index, Sample input, const Context& context) const {
    return function_->call(index, std::move(input),
                           keyed(context.random().fork_named("function").fork(place_)));
  }

  /// Calls the function, and writes what it returns.
  void write(std::int64_t index, Sample input, const Context& context, Row row) const {
    const Stopwatch stopwatch(context.transform_time);
    with_context(
        [&] { return source_of(*this, index, first_written_, context.pass_or_epoch()); },
        [&] { write_sample(checked_call(index, std::move(input), context), schema_, row); });
  }

 private:
  void probe(std::int64_t index, FunctionSchema& inference) const {
    if (inference.is_complete()) return;
    const Context context{.position = index};
    const Sample sample = read_sample(base(), index, context);
    // The function may write into what it gets.
    Sample before;
    for (const auto& [name, value] : sample) before.append(name, value.clone());
    with_context([&] { return source_of(base(), index); },
                 [&] { inference.observe(before, transformed(index, sample, context)); });
  }

  void adopt(const FunctionSchema& inference, const Schema& declared) {
    for (auto [name, feature] :
         size() > 0 || !declared.empty() ? inference.result() : base().schema()) {
      const std::string origin = inference.origin_of(name);
      const bool is_declared =
          declared.contains(name) && declared[name].box_format != BoxFormat::none;
      if (feature.box_format != BoxFormat::none && !is_declared && writes(name))
        kept_boxes_.append(name, origin);
      if (inference.is_left_behind(name) && !declared.contains(name)) {
        left_behind_.push_back(schema_.size());
        feature.image = "";
      }
      origins_.push_back(base().schema().find(origin));
      if (writes(name)) feature.ops_applied = is_random_ ? place_ + 1 : place_;
      if (!writes(name) && first_written_ == schema_.size()) ++first_written_;
      schema_.append(name, feature);
    }
    require(!schema_.empty(), "the function returns no fields");
  }

  /// Also sees that it leaves alone the boxes whose format was kept on the first samples' word.
  Sample checked_call(std::int64_t index, Sample input, const Context& context) const {
    Sample before;
    for (const auto& [name, origin] : kept_boxes_) before.append(name, input[origin].clone());
    Sample after = call(index, std::move(input), context);
    for (const auto& [name, boxes] : before) {
      require(!after.contains(name) || same_value(boxes, after[name]),
              "the function has changed the boxes in '{}': declare their format in schema=", name);
    }
    return after;
  }

  std::shared_ptr<const SampleFunction> function_;
  bool is_random_ = false;
  std::uint32_t place_ = 0;
  Schema schema_;
  /// The field whose source errors name.
  std::size_t first_written_ = 0;
  /// For each field, the one of the base that it comes from.
  std::vector<std::optional<std::size_t>> origins_;
  /// Annotations that no longer fit their image.
  std::vector<std::size_t> left_behind_;
  /// With their names in the base.
  Named<std::string> kept_boxes_;
};

/// The function sees one field. The others go straight to their slots, in the base's order.
class ValueMap final : public FunctionMap {
 public:
  ValueMap(const Dataset& base, std::shared_ptr<const SampleFunction> function,
           const FunctionOptions& options)
      : FunctionMap(base, std::move(function)),
        input_(base.schema().position(options.field)),
        output_(options.to == options.field ? input_ : base.schema().size()),
        to_(options.to) {
    require(output_ == input_ || !base.schema().contains(to_), "there already is a field '{}'",
            to_);
  }

  Hash outline() const override { return FunctionMap::outline().add(input_).add(output_); }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return base().locate(index, field == output_ ? input_ : field, epoch);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    require_aligned(row);
    const Schema& fields = base().schema();
    RowBuilder inner(fields.size());
    for (std::size_t field = 0; field < fields.size(); ++field) inner[field] = row[field];
    if (row[output_] == nullptr) return base().read(index, context, inner.row());

    Slot input(fields.at(input_));
    inner[input_] = &with_extents_of(row[input_], with_extents_of(row[output_], input));
    base().read(index, context, inner.row());
    const Tensor value = input.take();
    if (input_ != output_ && row[input_] != nullptr) row[input_]->set(value);
    RowBuilder result(row.size());
    result[output_] = row[output_];
    write(index, {{fields.at(input_).name, value}}, context, result.row());
  }

 private:
  Sample transformed(std::int64_t index, Sample sample, const Context& context) const override {
    const auto& [name, value] = sample.at(input_);
    sample.set(to_, call(index, {{name, value.clone()}}, context)[to_]);
    return sample;
  }
  bool writes(const std::string& field) const override { return field == to_; }
  Random keyed(const Random& random) const override { return random.fork_named(to_); }

  std::size_t input_;
  std::size_t output_;
  std::string to_;
};

class PlainFunction final : public SampleFunction {
 public:
  PlainFunction(Dataset::RandomFunction function, bool is_random, std::string description)
      : function_(std::move(function)),
        is_random_(is_random),
        description_(std::move(description)) {}

  Sample call(std::int64_t /*index*/, Sample input, Random random) const override {
    return function_(std::move(input), random);
  }
  bool is_random() const override { return is_random_; }
  std::string describe() const override { return description_; }

 private:
  Dataset::RandomFunction function_;
  bool is_random_;
  std::string description_;
};

}  // namespace

FunctionDataset map_function(const Dataset& dataset, std::shared_ptr<const SampleFunction> function,
                             const FunctionOptions& options) {
  // Without samples, nothing tells the form of a new field.
  const bool is_of_value = !options.field.empty() && dataset.size() > 0;
  const std::shared_ptr<FunctionMap> map =
      is_of_value ? std::make_shared<ValueMap>(dataset, std::move(function), options)
                  : std::make_shared<FunctionMap>(dataset, std::move(function));
  Value inferred = map->infer(options);
  return {Dataset(map), std::move(inferred)};
}

Dataset Dataset::map(Function function, const Schema& schema, std::string description) const {
  auto without_random = [function = std::move(function)](Sample sample, Random /*unused*/) {
    return function(std::move(sample));
  };
  auto plain =
      std::make_shared<PlainFunction>(std::move(without_random), false, std::move(description));
  return map_function(*this, std::move(plain), {schema}).dataset;
}

Dataset Dataset::map(RandomFunction function, const Schema& schema, std::string description) const {
  auto plain = std::make_shared<PlainFunction>(std::move(function), true, std::move(description));
  return map_function(*this, std::move(plain), {schema}).dataset;
}

}  // namespace feedline

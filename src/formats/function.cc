#include <feedline/format.h>
#include <feedline/function.h>

#include <algorithm>

#include "core/classes.h"
#include "core/error.h"
#include "core/sample_forms.h"
#include "core/schema.h"
#include "core/view.h"

namespace feedline {
namespace {

class FunctionReader final : public Reader, public CallsFunction {
 public:
  FunctionReader(std::int64_t size, std::shared_ptr<const SampleFunction> function,
                 std::shared_ptr<const SourceFacts> facts)
      : size_(size), function_(std::move(function)), facts_(std::move(facts)) {}

  /// Called once, before any other method. Returns what it has learnt.
  Value infer(const FunctionOptions& options) {
    SampleForms forms(options.declared);
    if (options.inferred.is_null()) {
      SchemaInference::probe(size_, [&](std::int64_t index) { probe(index, forms); });
    } else {
      forms.restore(options.inferred.map()["forms"]);
      first_sample_ = options.inferred.map()["first_sample"].integer();
    }
    schema_ = forms.result();
    is_random_ = function_->is_random();
    name_classes();
    return Value::Map{{"forms", forms.store()}, {"first_sample", first_sample_.value_or(0)}};
  }

  std::int64_t size() const override { return size_; }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override { return function_->describe(); }
  bool is_random() const override { return is_random_; }
  Metadata metadata() const override { return facts_ ? facts_->metadata() : Metadata(); }

  std::string source(std::int64_t index) const override {
    return (facts_ ? facts_->source(index) : std::nullopt).value_or(Reader::source(index));
  }

  /// The first sample tells a training set from a validation set of the same class and size.
  Hash outline() const override {
    Hash hash = Hash().add(function_->name()).add(fingerprint()).add(first_sample_.value_or(0));
    if (facts_) hash.add(facts_->fingerprint().value_or(""));
    return add_forms(hash, schema_);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    with_context([&] { return source(index); },
                 [&] { write_sample(call(index, context), schema_, row); });
  }

 private:
  Sample call(std::int64_t index, const Context& context) const {
    return function_->call(index, {}, context.random().fork_named("source"));
  }

  void probe(std::int64_t index, SampleForms& forms) {
    if (forms.is_complete()) return;
    const Sample sample = with_context([&] { return source(index); },
                                       [&] { return call(index, {.position = index}); });
    forms.observe(sample);
    if (first_sample_) return;
    Hash hash;
    for (const auto& [name, value] : sample) hash.add(value.bytes());
    first_sample_ = hash.value();
  }

  void name_classes() {
    if (!facts_ || !schema_.contains("label") || schema_["label"].dtype != DType::int64) return;
    const Metadata all = facts_->metadata();
    if (!all.contains("classes") || !all["classes"].is<Value::List>() ||
        !std::ranges::all_of(all["classes"].list(), &Value::is<std::string>)) {
      return;
    }
    schema_.set("label", with_classes(schema_["label"], {{"classes", all["classes"]},
                                                         {"class_to_idx", Value::Map()}}));
  }

  std::int64_t size_;
  std::shared_ptr<const SampleFunction> function_;
  std::shared_ptr<const SourceFacts> facts_;
  Schema schema_;
  bool is_random_ = false;
  /// A hash of it.
  std::optional<std::uint64_t> first_sample_;
};

class Getter final : public SampleFunction {
 public:
  Getter(std::function<Sample(std::int64_t)> get, std::string description)
      : get_(std::move(get)), description_(std::move(description)) {}

  Sample call(std::int64_t index, Sample /*input*/, Random /*random*/) const override {
    return get_(index);
  }
  bool is_random() const override { return false; }
  std::string describe() const override { return description_; }

 private:
  std::function<Sample(std::int64_t)> get_;
  std::string description_;
};

}  // namespace

FunctionDataset read_function(std::int64_t size, std::shared_ptr<const SampleFunction> function,
                              std::shared_ptr<const SourceFacts> facts,
                              const FunctionOptions& options) {
  require(size >= 0, "a dataset's size must not be negative, got {}", size);
  auto reader = std::make_shared<FunctionReader>(size, std::move(function), std::move(facts));
  Value inferred = reader->infer(options);
  return {Dataset(std::move(reader)), std::move(inferred)};
}

Dataset readers::function(std::int64_t size, std::function<Sample(std::int64_t)> get,
                          const Schema& features, std::string description) {
  auto getter = std::make_shared<Getter>(std::move(get), std::move(description));
  return read_function(size, std::move(getter), nullptr, {features}).dataset;
}

}  // namespace feedline

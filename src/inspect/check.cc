#include <feedline/config.h>
#include <feedline/inspect.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "core/boxes.h"
#include "core/error.h"
#include "core/features.h"
#include "core/parallel.h"
#include "core/row.h"
#include "inspect/contents.h"

namespace feedline {
namespace {

using inspect::Content;
using inspect::Kind;

constexpr int kMostThreads = 1024;
// Beyond this, a label is an identity or a measure.
constexpr std::size_t kMostClasses = 1'000'000;

/// Passes over NaN.
struct Range {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  bool is_empty() const { return low > high; }
  Value report() const { return Value::List{low, high}; }
};

/// Of one field's values of one kind and rank.
class Sizes {
 public:
  void add(const Content& content) {
    if (count_++ == 0) smallest_ = largest_ = content.shape;
    for (std::size_t axis = 0; axis < content.shape.rank(); ++axis) {
      smallest_[axis] = std::min(smallest_[axis], content.shape[axis]);
      largest_[axis] = std::max(largest_[axis], content.shape[axis]);
    }
    if (content.shape.rank() == 0) {
      for (const double value : inspect::numbers_in(content.value)) values_.add(value);
    }
    if (content.rate == 0) return;
    seconds_.add(static_cast<double>(content.shape[0]) / content.rate);
    frames_by_rate_[content.rate] += content.shape[0];
  }

  Value::Map report(Kind kind) const {
    Value::Map report = {{"kind", std::string(to_string(kind))},
                         {"samples", count_},
                         {"smallest", std::vector(smallest_.begin(), smallest_.end())},
                         {"largest", std::vector(largest_.begin(), largest_.end())}};
    if (!values_.is_empty()) report.append("values", values_.report());
    if (seconds_.is_empty()) return report;
    Value::List rates;
    double total = 0;
    for (const auto& [rate, frames] : frames_by_rate_) {
      rates.emplace_back(rate);
      total += static_cast<double>(frames) / rate;
    }
    report.append("sample_rates", rates);
    report.append("seconds", seconds_.report());
    report.append("total_seconds", total);
    return report;
  }

 private:
  std::int64_t count_ = 0;
  Shape smallest_;
  Shape largest_;
  Range values_;
  Range seconds_;
  std::map<int, std::int64_t> frames_by_rate_;
};

/// How often each label occurs, for as long as they are all whole numbers.
class Classes {
 public:
  void add(const Tensor& labels) {
    // A vector of floats holds weights or targets.
    if (is_float(labels.dtype()) && labels.shape().rank() > 0) are_classes_ = false;
    if (!are_classes_) return;
    for (const double label : inspect::numbers_in(labels)) {
      are_classes_ &= label == std::floor(label) && std::abs(label) < 0x1p53;
      if (are_classes_) ++counts_[static_cast<std::int64_t>(label)];
    }
    are_classes_ &= counts_.size() <= kMostClasses;
  }

  /// Also lists the classes that have a name and no sample.
  Value::List report(const Value::List& names) && {
    Value::List report;
    if (!are_classes_ || counts_.empty()) return report;
    for (std::int64_t label = 0; label < std::ssize(names); ++label) {
      if (!names[label].is_null()) counts_.try_emplace(label);
    }
    for (const auto& [label, count] : counts_) {
      const std::string name = inspect::name_of_class(names, label);
      report.emplace_back(Value::Map{
          {"label", label}, {"name", name.empty() ? Value() : Value(name)}, {"count", count}});
    }
    return report;
  }

 private:
  bool are_classes_ = true;
  std::map<std::int64_t, std::int64_t> counts_;
};

/// The image on which a field's boxes lie; null if it is not known.
const Content* image_under(const Feature& boxes, const Schema& schema,
                           const inspect::Contents& contents) {
  if (boxes.image)
    return schema.contains(*boxes.image) ? &contents[schema.position(*boxes.image)] : nullptr;
  if (std::ranges::count(contents, Kind::image, &Content::kind) != 1) return nullptr;
  return &*std::ranges::find(contents, Kind::image, &Content::kind);
}

/// The rows of the boxes that reach more than a pixel beyond their image, which rounding does not.
Value::List boxes_outside(const Tensor& boxes, BoxFormat format, const Shape& image) {
  const std::array extent = {static_cast<double>(image[1]), static_cast<double>(image[0])};
  const std::vector<double> numbers = inspect::numbers_in(boxes);
  Value::List rows;
  for (std::int64_t at = 0; at + 4 <= std::ssize(numbers); at += 4) {
    const Box box =
        to_corners({numbers[at], numbers[at + 1], numbers[at + 2], numbers[at + 3]}, format);
    bool is_inside = true;
    for (std::size_t i = 0; i < box.size(); ++i) {
      const double place = box[i] * (is_ratio(format) ? extent[i % 2] : 1);
      is_inside &= place >= -1 && place <= extent[i % 2] + 1;
    }
    if (!is_inside) rows.emplace_back(at / 4);
  }
  return rows;
}

/// Thread-safe. Its report does not depend on the order of the samples.
class Tally {
 public:
  explicit Tally(const Dataset& dataset) : dataset_(dataset), fields_(dataset.schema().size()) {}

  void add(std::int64_t index, const inspect::Contents& contents) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t field = 0; field < contents.size(); ++field) {
      const Content& content = contents[field];
      fields_[field].sizes[{content.kind, content.shape.rank()}].add(content);
      if (inspect::is_label(dataset_.schema().at(field).name) && content.kind == Kind::array)
        fields_[field].classes.add(content.value);
      note_boxes_outside(index, field, contents);
    }
  }

  void add_bad(std::int64_t index, std::string cause) {
    const std::scoped_lock lock(mutex_);
    bad_.emplace(index, std::move(cause));
  }

  Value::Map report() && {
    Value::List bad;
    for (const auto& [index, cause] : bad_)
      bad.emplace_back(Value::Map{{"index", index}, {"error", cause}});
    Value::Map fields;
    Value::Map classes;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      const std::string& name = dataset_.schema().at(field).name;
      Value::List sizes;
      for (const auto& [key, own] : fields_[field].sizes) sizes.emplace_back(own.report(key.first));
      fields.append(name, sizes);
      if (!inspect::is_label(name)) continue;
      Value::List counts = std::move(fields_[field].classes).report(inspect::class_names(dataset_));
      if (!counts.empty()) classes.append(name, std::move(counts));
    }
    Value::List outside;
    for (const auto& [place, entry] : outside_) outside.emplace_back(entry);
    return {{"samples", dataset_.size()},
            {"bad", bad},
            {"outside", outside},
            {"fields", fields},
            {"classes", classes}};
  }

 private:
  struct Field {
    std::map<std::pair<Kind, std::size_t>, Sizes> sizes;
    Classes classes;
  };

  void note_boxes_outside(std::int64_t index, std::size_t field,
                          const inspect::Contents& contents) {
    const auto& [name, feature] = dataset_.schema().at(field);
    if (annotation_of(feature) != Annotation::boxes) return;
    const Content* image = image_under(feature, dataset_.schema(), contents);
    if (image == nullptr || image->kind != Kind::image || feature.box_format == BoxFormat::none)
      return;
    const Value::List rows = boxes_outside(contents[field].value, feature.box_format, image->shape);
    if (rows.empty()) return;
    outside_[{index, field}] = {{"index", index},
                                {"source", source_of(*dataset_.reader(), index, field)},
                                {"field", name},
                                {"rows", rows}};
  }

  const Dataset& dataset_;
  std::mutex mutex_;
  std::vector<Field> fields_;
  std::map<std::int64_t, std::string> bad_;
  std::map<std::pair<std::int64_t, std::size_t>, Value::Map> outside_;
};

}  // namespace

Value::Map check(const Dataset& dataset, const CheckOptions& options) {
  const int threads = options.num_threads.value_or(usable_cpus());
  require(threads >= 1 && threads <= kMostThreads, "the threads must be between 1 and {}, got {}",
          kMostThreads, threads);
  const inspect::Decoder decoder(dataset, inspect::Decoder::Purpose::check);
  Tally tally(dataset);
  Progress progress("Checking", dataset.size());
  parallel_runs(dataset.size(), threads, progress, [&](auto begin, auto end) {
    inspect::Contents contents;
    for (auto index = begin; index < end; ++index) {
      if (std::optional<std::string> cause = decoder.read(index, contents)) {
        tally.add_bad(index, std::move(*cause));
      } else {
        tally.add(index, contents);
      }
    }
    progress.advance(end - begin);
  });
  return std::move(tally).report();
}

}  // namespace feedline

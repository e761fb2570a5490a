#include <feedline/compat/data_iter.h>
#include <feedline/config.h>
#include <feedline/loader.h>

#include <algorithm>
#include <optional>

#include "compat/mxnet/iterators.h"
#include "core/error.h"
#include "core/permutation.h"

namespace feedline::compat {
namespace mxnet {

ParameterTable batch_parameters() {
  return {{"batch_size", Parameter::kInteger, nullptr, "The rows in every batch."},
          {"round_batch", Parameter::kBoolean, "1",
           "The next epoch begins after the samples that filled up the last batch."}};
}

ParameterTable prefetch_parameters() {
  return {{"prefetch_buffer", Parameter::kInteger, "4", "Batches made ahead."},
          {"ctx", Parameter::kString, "gpu", "Has no effect."},
          {"dtype", Parameter::kString, "None", "The type of the data."}};
}

DType chosen_dtype(const Parameters& parameters, std::initializer_list<DType> supported) {
  std::vector<std::string> names;
  for (const DType dtype : supported) names.emplace_back(to_string(dtype));
  return supported.begin()[parameters.has("dtype") ? parameters.choice("dtype", names) : 0];
}

}  // namespace mxnet

namespace {

using mxnet::Order;
using mxnet::Parameters;

constexpr int kLargestBatch = 1 << 24;

const std::vector<mxnet::Iterator>& iterators() {
  static const auto* const all = new std::vector<mxnet::Iterator>{
      mxnet::csv_iterator(),         mxnet::detection_iterator(), mxnet::image_iterator(),
      mxnet::uint8_image_iterator(), mxnet::libsvm_iterator(),    mxnet::mnist_iterator()};
  return *all;
}

const mxnet::Iterator& find_iterator(std::string_view name) {
  std::vector<std::string> names;
  for (const mxnet::Iterator& iterator : iterators()) {
    if (iterator.name == name) return iterator;
    names.emplace_back(iterator.name);
  }
  detail::throw_unknown_name("iterator", name, names);
}

}  // namespace

/// Which samples an epoch has. With round_batch the epochs are pieces of one endless run, and each
/// ends with the batch that reaches the data's end.
struct Epochs {
  enum class Last : std::uint8_t { round, fill, drop };

  Epochs(const Parameters& parameters, const mxnet::Samples& samples)
      : size(samples.dataset.size()),
        batch_size(parameters.integer("batch_size", 1, kLargestBatch)),
        last(!parameters.has("round_batch")      ? Last::drop
             : parameters.boolean("round_batch") ? Last::round
                                                 : Last::fill),
        order(samples.order),
        random(parameters.has("seed") ? parameters.integer("seed") : 0) {
    require(last != Last::round || size == 0 || 2 * size >= batch_size,
            "batch_size is {}, more than twice the {} samples: round_batch cannot fill it",
            batch_size, size);
  }

  std::int64_t first(std::int64_t epoch) const {
    if (last != Last::round || size == 0) return 0;
    const std::int64_t surplus = (epoch % batch_size) * (size % batch_size) % batch_size;
    return (batch_size - surplus) % batch_size % size;
  }

  std::int64_t steps(std::int64_t epoch) const {
    return (size - first(epoch) + (last == Last::drop ? 0 : batch_size - 1)) / batch_size;
  }

  std::int64_t pad(std::int64_t epoch, std::int64_t step) const {
    return std::max<std::int64_t>(0, first(epoch) + ((step + 1) * batch_size) - size);
  }

  /// A later epoch that starts with the first sample.
  std::int64_t restart(std::int64_t epoch) const { return (epoch / batch_size + 1) * batch_size; }

  Indices operator()(std::int64_t epoch, Random /*random*/) const {
    Indices indices(steps(epoch) * batch_size);
    if (indices.empty()) return indices;
    const auto permutation = [&](std::int64_t pass) {
      return Permutation(size, random.fork(order == Order::shuffled_once ? 0 : pass));
    };
    const Permutation own = permutation(epoch);
    const Permutation next = permutation(epoch + 1);
    std::int64_t position = first(epoch);
    for (std::int64_t& index : indices) {
      index = position % size;
      if (order != Order::stored) index = (position < size ? own : next)(index);
      ++position;
    }
    return indices;
  }

  std::int64_t size;
  std::int64_t batch_size;
  Last last;
  Order order;
  Random random;
};

namespace {

LoaderOptions loader_options(const Parameters& parameters, const Epochs& epochs) {
  parameters.choice("ctx", {"cpu", "gpu"});
  const char* seed = parameters.has("seed_aug") ? "seed_aug" : "seed";
  const int threads = parameters.has("preprocess_threads")
                          ? parameters.integer("preprocess_threads", 1, INT32_MAX)
                          : INT32_MAX;
  return {.batch_size = epochs.batch_size,
          .seed = static_cast<std::uint64_t>(parameters.has(seed) ? parameters.integer(seed) : 0),
          .sampler = Sampler{epochs},
          .num_threads = std::min(threads, usable_cpus()),
          .prefetch = std::max(1, parameters.integer("prefetch_buffer", 0, INT32_MAX))};
}

}  // namespace

class DataIter::Impl {
 public:
  Impl(const Parameters& parameters, const mxnet::Samples& samples)
      : widths_(samples.widths),
        epochs_(parameters, samples),
        loader_(samples.dataset, loader_options(parameters, epochs_)) {}

  void next() {
    current.reset();
    if (taken_ == epochs_.steps(epoch_)) return;
    const std::optional<Batch> batch = loader_.next();
    if (!batch) return;
    const auto index =
        (batch->columns().contains("id") ? (*batch)["id"] : batch->index()).span<std::int64_t>();
    current = {array_of(*batch, "data"),
               array_of(*batch, "label"),
               {index.begin(), index.end()},
               static_cast<int>(epochs_.pad(epoch_, taken_++))};
    if (current->label.shape == Shape{epochs_.batch_size, 1} && !current->label.columns)
      current->label.shape = {epochs_.batch_size};
  }

  void before_first() {
    current.reset();
    if (taken_ == 0) return;
    epoch_ = taken_ == epochs_.steps(epoch_) ? epoch_ + 1 : epochs_.restart(epoch_);
    taken_ = 0;
    loader_.set_epoch(epoch_);
  }

  std::optional<DataBatch> current;

 private:
  NDArray array_of(const Batch& batch, std::string_view field) const {
    if (!widths_.contains(field)) return {batch[field].shape(), batch[field]};
    const std::vector<Tensor>& csr = batch.list(field);
    return {{batch.size(), widths_[field]}, csr[0], csr[2], csr[1]};
  }

  Named<std::int64_t> widths_;
  Epochs epochs_;
  Loader loader_;
  std::int64_t epoch_ = 0;
  std::int64_t taken_ = 0;
};

const std::vector<DataIterInfo>& data_iters() {
  static const auto* const all = [] {
    auto* infos = new std::vector<DataIterInfo>;
    for (const mxnet::Iterator& iterator : iterators()) {
      infos->push_back({iterator.name, iterator.description, {}});
      for (const mxnet::Parameter& parameter : iterator.parameters)
        infos->back().parameters.push_back(parameter.describe());
    }
    return infos;
  }();
  return *all;
}

DataIter::DataIter(std::string_view name, const Named<std::string>& parameters) {
  const mxnet::Iterator& iterator = find_iterator(name);
  with_context(name, [&] {
    const Parameters parsed(name, iterator.parameters, parameters);
    impl_ = std::make_unique<Impl>(parsed, iterator.open(parsed));
  });
}

DataIter::DataIter(DataIter&&) noexcept = default;
DataIter& DataIter::operator=(DataIter&&) noexcept = default;
DataIter::~DataIter() = default;

bool DataIter::Next() {
  impl_->next();
  return impl_->current.has_value();
}

void DataIter::BeforeFirst() { impl_->before_first(); }

const DataBatch& DataIter::Value() const {
  const std::optional<DataBatch>& current = impl_->current;
  if (!current) fail<OptionError>("there is no batch: Next must come first, and give one");
  return *current;
}

}  // namespace feedline::compat

#include <feedline/compat/dali.h>

#include <algorithm>

#include "core/error.h"
#include "core/permutation.h"
#include "core/view.h"

namespace feedline::compat::dali {
namespace {

class Stream final : public View {
 public:
  Stream(const Dataset& samples, const StreamOptions& options)
      : View(samples), options_(options), samples_(samples.size()) {
    const std::int64_t longest = (samples_ + options.num_shards - 1) / options.num_shards;
    padded_ = (longest + options.batch_size - 1) / options.batch_size * options.batch_size;
  }

  std::int64_t size() const override { return kEndless; }

  std::string describe() const override {
    return fmt::format("repeat without end, from shard {} of {}", options_.shard_id,
                       options_.num_shards);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    base().read(sample_at(index), context, row);
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return base().locate(sample_at(index), field, epoch);
  }

 private:
  std::int64_t start_of(std::int64_t shard) const { return samples_ * shard / options_.num_shards; }

  /// The epoch of a position in the stream, and its place in that.
  std::pair<std::int64_t, std::int64_t> split(std::int64_t position) const {
    const std::int64_t first = start_of(options_.shard_id);
    if (options_.pad_last_batch || options_.stick_to_shard) {
      const std::int64_t length =
          options_.pad_last_batch ? padded_ : start_of(options_.shard_id + 1) - first;
      return {position / length, position % length};
    }
    const std::int64_t rounds = (first + position) / samples_;
    const std::int64_t place = (first + position) % samples_;
    const std::int64_t shard = (((place + 1) * options_.num_shards) - 1) / samples_;
    return {(rounds * options_.num_shards) + shard - options_.shard_id, place - start_of(shard)};
  }

  std::int64_t sample_at(std::int64_t position) const {
    const auto [epoch, place] = split(position);
    const std::int64_t shard =
        (options_.shard_id + (options_.stick_to_shard ? 0 : epoch)) % options_.num_shards;
    const std::int64_t length = start_of(shard + 1) - start_of(shard);
    std::int64_t sample = std::min(place, length - 1);
    if (const auto seed = options_.shard_seed)
      sample = Permutation(length, Random(*seed).fork_named("shard").fork(epoch))(sample);
    sample += start_of(shard);
    if (const auto seed = options_.list_seed)
      sample =
          Permutation(samples_, Random(*seed).fork(options_.reshuffles_list ? epoch : 0))(sample);
    return sample;
  }

  StreamOptions options_;
  std::int64_t samples_;
  /// The length of a padded epoch.
  std::int64_t padded_;
};

}  // namespace

Dataset stream(const Dataset& samples, const StreamOptions& options) {
  require(options.batch_size > 0, "batch_size must be positive");
  require(options.shard_id >= 0 && options.shard_id < options.num_shards,
          "there is no shard_id {} of {} shards", options.shard_id, options.num_shards);
  require(samples.size() >= options.num_shards, "there are {} samples, fewer than num_shards, {}",
          samples.size(), options.num_shards);
  require(samples.size() <= INT64_MAX / 2 / options.num_shards, "there are too many shards");
  return Dataset(std::make_shared<Stream>(samples, options));
}

}  // namespace feedline::compat::dali

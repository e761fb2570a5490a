#include "loader/state.h"

#include "core/error.h"

namespace feedline {
namespace {

constexpr std::int64_t kVersion = 1;
constexpr std::string_view kChangedDefaults =
    "If only Feedline was upgraded, give the argument that keeps the samples: group=False to "
    "split, "
    "match=\"position\" to zip, or short=\"skip\", streams=\"folders\" or file_filters= to the "
    "reader";

}  // namespace

std::string order_name(const LoaderOptions& options) {
  if (options.batch_sampler) return "batch_sampler";
  if (options.sampler) return "sampler";
  if (options.shuffle == Shuffle::blocks) return "blocks";
  if (options.shuffle == Shuffle::chunks) return "chunks";
  return options.shuffle == Shuffle::full ? "shuffled" : "sequential";
}

Value LoaderState::to_value() const {
  return Value::Map{
      {"version", kVersion},
      {"seed", place.seed},
      {"epoch", place.epoch},
      {"position", place.done},
      {"order", order},
      {"drawn_hash", drawn_hash},
      {"world_size", world_size},
      {"dataset_size", dataset_size},
      {"dataset_fingerprint", dataset_fingerprint},
  };
}

LoaderState LoaderState::from_value(const Value& value) {
  return with_context("not a loader's state", [&] {
    const auto get = [&](std::string_view key) -> const Value& {
      require(value.map().contains(key), "it has no '{}'", key);
      return value.map()[key];
    };
    require(get("version").integer() == kVersion,
            "it has version {}, and this release reads up to {}", get("version").integer(),
            kVersion);
    const Place place{static_cast<std::uint64_t>(get("seed").integer()), get("epoch").integer(),
                      get("position").integer()};
    require(place.epoch >= 0 && place.epoch < INT64_MAX / 2 && place.done >= 0,
            "its epoch or position is out of range");
    return LoaderState{place,
                       get("order").string(),
                       get("drawn_hash").string(),
                       get("world_size").integer(),
                       get("dataset_size").integer(),
                       get("dataset_fingerprint").string()};
  });
}

void LoaderState::check_fits(const LoaderState& own) const {
  require(dataset_size == own.dataset_size,
          "the state is from another dataset: one of {} samples, not {}. {}", dataset_size,
          own.dataset_size, kChangedDefaults);
  require(dataset_fingerprint == own.dataset_fingerprint,
          "the state is from another dataset: its file names or its choice of samples differ. {}",
          kChangedDefaults);
  if (place.done == 0) return;
  require(order == own.order,
          "the state is from the middle of an epoch whose order is {}, but this loader's is {}",
          order, own.order);
  require((order != "batch_sampler" && order != "blocks" && order != "chunks") ||
              world_size == own.world_size,
          "a state from the middle of {} needs the same number of ranks: {}, not {}",
          order == "batch_sampler" ? "a batch sampler's epoch" : "an epoch shuffled in " + order,
          world_size, own.world_size);
}

}  // namespace feedline

#include <cmath>

#include "core/choose.h"
#include "handles.h"
#include "options.h"

using namespace feedline;
using namespace feedline::c;

namespace {

/// Longer than any run, and short enough for nanoseconds.
constexpr double kLongestWait = 1e9;

/// The option "pad": for each field a number, or an object with the members of a Pad.
struct Pads {
  Named<Pad>& fields;
};

Pad to_pad(const Value& given) {
  if (!given.is<Value::Map>()) return given.number();
  Pad pad;
  for (const auto& [name, value] : given.map()) {
    switch (choose<int>("member", name, {"value", "side", "multiple", "mask"})) {
      case 0: pad.value = value.number(); break;
      case 1: pad.side = choose<Pad::Side>("side", value.string(), {"right", "left"}); break;
      case 2: pad.multiple = value.integer(); break;
      default: pad.mask = value.string();
    }
  }
  return pad;
}

void convert(const Value& value, const Pads& out) {
  const Value given = parsed(value);
  for (const auto& [name, pad] : given.map()) out.fields.set(name, to_pad(pad));
}

LoaderOptions loader_options(fl_options given) {
  LoaderOptions options;
  std::int64_t seed = 0;
  const Pads pads{options.pad};
  OptionReader(given)
      .read("batch_size", options.batch_size)
      .read("shuffle", options.shuffle)
      .read("seed", seed)
      .choose("last_batch", options.last_batch, {"partial", "pad", "drop"})
      .read("repeat", options.repeat)
      .read("rank", options.rank)
      .read("world_size", options.world_size)
      .read("distributed", options.distributed)
      .choose("on_error", options.on_error, {"raise", "skip"})
      .read("max_errors", options.max_errors)
      .read("pad", pads)
      .read("batch_ops", options.batch_ops)
      .read("with_index", options.with_index)
      .read("device", options.device)
      .read("num_threads", options.num_threads)
      .read("prefetch", options.prefetch)
      .finish();
  options.seed = seed;
  return options;
}

std::optional<Batch> next_batch(Loader& loader, double timeout_seconds) {
  if (std::isnan(timeout_seconds)) throw OptionError("the timeout is not a number");
  if (timeout_seconds < 0 || timeout_seconds > kLongestWait) return loader.next();
  return loader.next(std::chrono::nanoseconds(std::llround(timeout_seconds * 1e9)));
}

}  // namespace

fl_status fl_loader_create(const fl_dataset* dataset, fl_options options, fl_loader** loader) {
  return result(loader,
                [&] { return new fl_loader{Loader(of(dataset), loader_options(options))}; });
}

fl_status fl_loader_size(fl_loader* loader, int64_t* steps) {
  return result(steps, [&] { return of(loader).size(); });
}

fl_status fl_loader_start(fl_loader* loader) {
  return guarded([&] { of(loader).start(); });
}

fl_status fl_loader_next(fl_loader* loader, double timeout_seconds, fl_batch** batch) {
  return guarded([&] {
    produce(batch, [&] {
      const std::optional<Batch> next = next_batch(of(loader), timeout_seconds);
      return next ? new fl_batch{*next} : nullptr;
    });
    return *batch != nullptr ? FL_OK : of(loader).timed_out() ? FL_TIMEOUT : FL_END;
  });
}

fl_status fl_loader_set_epoch(fl_loader* loader, int64_t epoch) {
  return guarded([&] { of(loader).set_epoch(epoch); });
}

fl_status fl_loader_describe(fl_loader* loader, char** json) {
  return result(json, [&] {
    Value::List errors;
    for (const SkippedSample& error : of(loader).errors()) {
      errors.emplace_back(
          Value::Map{{"index", error.index}, {"epoch", error.epoch}, {"message", error.message}});
    }
    return new_json(
        Value::Map{{"epoch", of(loader).epoch()}, {"step", of(loader).step()}, {"errors", errors}});
  });
}

fl_status fl_loader_explain(fl_loader* loader, char** text) {
  return result(text, [&] { return new_string(of(loader).explain()); });
}

fl_status fl_loader_state(fl_loader* loader, char** json) {
  return result(json, [&] { return new_json(of(loader).state()); });
}

fl_status fl_loader_load_state(fl_loader* loader, const char* json) {
  return guarded([&] { of(loader).load_state(parse_json(given(json, "the state"))); });
}

fl_status fl_loader_stop(fl_loader* loader) {
  return guarded([&] { of(loader).stop(); });
}

void fl_loader_free(fl_loader* loader) { delete loader; }

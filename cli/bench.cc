#include <feedline/feedline.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <chrono>
#include <ctime>

#include "commands.h"

namespace feedline::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

bool has_encoded_images(const Schema& schema) {
  return schema.contains("image") && schema["image"].shape == Feature::bytes().shape;
}

Dataset with_pipeline(const Dataset& dataset, const std::string& pipeline, int size) {
  if (pipeline == "raw") return dataset;
  if (pipeline == "train") {
    return dataset.map("image", {image::decode(), image::random_resized_crop({.size = size}),
                                 image::random_flip()});
  }
  return dataset.map("image", {image::decode(), image::resize({.shorter = size * 8 / 7}),
                               image::center_crop({.size = size})});
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace

Value::Map bench(const Dataset& dataset, const BenchOptions& options) {
  std::string pipeline = options.pipeline;
  if (pipeline.empty()) pipeline = has_encoded_images(dataset.schema()) ? "train" : "raw";
  Loader loader(with_pipeline(dataset, pipeline, options.size),
                {.batch_size = options.batch_size,
                 .shuffle = pipeline == "val" ? Shuffle::none : Shuffle::full,
                 .repeat = true,
                 .on_error = options.skip_bad ? OnError::skip : OnError::raise,
                 .num_threads = options.threads});

  const Clock::time_point started = Clock::now();
  const std::clock_t cpu_before = std::clock();
  double seconds = 0;
  while (seconds < options.seconds && loader.next())
    seconds = Seconds(Clock::now() - started).count();
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;

  const LoaderStats stats = loader.stats();
  const auto samples = static_cast<double>(stats.samples);
  const double thread_seconds = stats.read_seconds + stats.decode_seconds + stats.idle_seconds;
  return {{"pipeline", pipeline},
          {"threads", stats.threads},
          {"samples", stats.samples},
          {"skipped", loader.errors().size()},
          {"samples_per_second", samples / seconds},
          {"cpu_ms_per_sample", 1000 * cpu_seconds / samples},
          {"read_share", stats.read_seconds / thread_seconds},
          {"decode_share", stats.decode_seconds / thread_seconds},
          {"idle_share", stats.idle_seconds / thread_seconds},
          {"peak_memory_mb", peak_megabytes()}};
}

void print_bench(const Value::Map& report) {
  const auto percent = [&](const char* share) { return 100 * report[share].number(); };
  fmt::print("{:.0f} samples/s ({} pipeline, {} threads, {} samples, {} skipped)\n",
             report["samples_per_second"].number(), report["pipeline"].string(),
             report["threads"].integer(), report["samples"].integer(), report["skipped"].integer());
  fmt::print("{:.3g} ms of CPU per sample: {:.0f}% reading, {:.0f}% decoding, {:.0f}% idle\n",
             report["cpu_ms_per_sample"].number(), percent("read_share"), percent("decode_share"),
             percent("idle_share"));
  fmt::print("{:.0f} MB of memory at the peak\n", report["peak_memory_mb"].number());
}

}  // namespace feedline::cli

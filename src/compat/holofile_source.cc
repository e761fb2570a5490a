#include <feedline/compat/holofile_source.h>
#include <feedline/format.h>
#include <feedline/loader.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "core/error.h"
#include "core/progress.h"

namespace feedline::compat {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

}  // namespace

struct Settings {
  explicit Settings(std::string_view json) {
    const Value::Map given = with_context("the settings", [&] { return parse_json(json).map(); });
    const std::vector<std::string> known = {"path",       "load_kind", "start_frame", "end_frame",
                                            "batch_size", "max_fps",   "keep_cursor"};
    for (const auto& [name, value] : given) {
      if (std::ranges::count(known, name) == 0) detail::throw_unknown_name("setting", name, known);
    }
    const auto has = [&](const char* name) {
      return given.contains(name) && !given[name].is_null();
    };
    const auto get = [&](const char* name, auto as) {
      require(has(name), "{} is required", name);
      return with_context(name, [&] { return (given[name].*as)(); });
    };
    path = get("path", &Value::string);
    const std::string kind = get("load_kind", &Value::string);
    start = get("start_frame", &Value::integer);
    end = get("end_frame", &Value::integer);
    batch_size = get("batch_size", &Value::integer);
    if (has("max_fps")) max_fps = get("max_fps", &Value::number);
    if (has("keep_cursor")) keeps_cursor = get("keep_cursor", &Value::boolean);

    require(!path.empty(), "path must not be empty");
    if (kind == "CPUCached") cache = Cache::memory;
    if (kind == "GPUCached") cache = Cache::cuda;
    require(cache || kind == "Live", "load_kind must be Live, CPUCached or GPUCached, not '{:.80}'",
            kind);
    require(start >= 0, "start_frame must not be negative, got {}", start);
    require(start <= end, "start_frame, {}, must not exceed end_frame, {}", start, end);
    require(batch_size > 0 && batch_size <= end - start,
            "batch_size must be from 1 to end_frame - start_frame, which is {}, got {}",
            end - start, batch_size);
    require(max_fps.value_or(1) > 0, "max_fps must be positive");
  }

  bool can_reuse_frames_of(const Settings& old) const {
    return path == old.path && cache == old.cache &&
           (!cache || (start == old.start && end == old.end));
  }

  /// Where the batch that is due at `cursor` starts.
  std::int64_t wrapped(std::int64_t cursor) const {
    return cursor < start || cursor + batch_size > end ? start : cursor;
  }

  std::string path;
  std::optional<Cache> cache;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t batch_size = 0;
  std::optional<double> max_fps;
  bool keeps_cursor = true;
};

namespace {

/// The frames from start_frame to end_frame, on disk.
Dataset open_frames(const Settings& settings) {
  // This also keeps a missing name from being taken as a pattern.
  require(!make_file_system()->status(settings.path).is_folder, "{} is a folder", settings.path);
  const Dataset rows = readers::holo(settings.path, {{"raw", true}});
  const Metadata header = rows.metadata();
  const std::int64_t count = header["frames"].integer();
  require(settings.start < count, "start_frame is {}, but {} has {} frames", settings.start,
          settings.path, count);
  require(settings.end <= count, "end_frame is {}, but {} has {} frames", settings.end,
          settings.path, count);
  with_context(fmt::format("end_frame is {}", settings.end),
               [&] { rows[std::min(settings.end, rows.size()) - 1]; });
  const std::int64_t bits = header["bits_per_pixel"].integer();
  return (bits == 16 || bits == 32 ? readers::holo(settings.path) : rows)
      .slice(settings.start, settings.end);
}

/// The first epoch starts at `cursor`, and all others at start_frame.
LoaderOptions looping(const Settings& settings, std::int64_t cursor) {
  const auto draw = [first = cursor - settings.start, count = settings.end - settings.start](
                        std::int64_t epoch, Random /*random*/) {
    Indices frames(count - (epoch == 0 ? first : 0));
    std::iota(frames.begin(), frames.end(), count - std::ssize(frames));
    return frames;
  };
  return {.batch_size = settings.batch_size,
          .sampler = Sampler{draw},
          .last_batch = LastBatch::drop,
          .repeat = true};
}

void sleep_for(Seconds time) {
  Progress waiting("Keeping to max_fps");
  for (const auto begin = Clock::now(); Clock::now() - begin < time; waiting.poll())
    std::this_thread::sleep_for(std::min<Seconds>(time - (Clock::now() - begin), 100ms));
}

}  // namespace

struct HolofileSource::Task {
  static std::unique_ptr<Task> make(std::string_view json, const Task* old) try {
    const Settings settings(json);
    Dataset frames = open_frames(settings);
    const bool reuses = old != nullptr && settings.can_reuse_frames_of(old->settings);
    if (settings.cache) frames = reuses ? old->frames : frames.cache(*settings.cache);
    const std::int64_t cursor =
        reuses && settings.keeps_cursor ? settings.wrapped(old->cursor) : settings.start;
    return std::make_unique<Task>(
        Task{settings, frames, Loader(frames, looping(settings, cursor)), cursor});
  } catch (const Error& error) {
    throw std::invalid_argument(error.what());
  }

  /// A late batch does not make the next ones early.
  void keep_pace() {
    if (!settings.max_fps) return;
    const Seconds period(static_cast<double>(settings.batch_size) / *settings.max_fps);
    const Seconds wait = period - Seconds(Clock::now() - last_due.value_or(Clock::time_point()));
    if (last_due && wait > 0s) {
      sleep_for(wait);
      *last_due += std::chrono::duration_cast<Clock::duration>(period);
    } else {
      last_due = Clock::now();
    }
  }

  Settings settings;
  Dataset frames;
  Loader loader;
  std::int64_t cursor;
  std::optional<Clock::time_point> last_due{};
};

HolofileSource::HolofileSource(std::string_view settings) : task_(Task::make(settings, nullptr)) {}
HolofileSource::HolofileSource(HolofileSource&&) noexcept = default;
HolofileSource& HolofileSource::operator=(HolofileSource&&) noexcept = default;
HolofileSource::~HolofileSource() = default;

Shape HolofileSource::shape() const {
  return task_->frames.schema().at(0).value.shape.with_front(task_->settings.batch_size);
}

DType HolofileSource::dtype() const {
  // Moments, which the reader knows to be floats, go out as their bits.
  const DType stored = task_->frames.schema().at(0).value.dtype;
  return stored == DType::float32 ? DType::uint32 : stored;
}

Tensor HolofileSource::next() {
  task_->keep_pace();
  const std::optional<Batch> batch = task_->loader.next();
  if (!batch) fail<Error>("the loader has stopped");
  task_->cursor = task_->settings.wrapped(task_->cursor) + task_->settings.batch_size;
  const Tensor& frames = (*batch)["frame"];
  return {dtype(), frames.shape(), frames.bytes(), frames.owner(), frames.device()};
}

void HolofileSource::update(std::string_view settings) {
  task_ = Task::make(settings, task_.get());
}

}  // namespace feedline::compat

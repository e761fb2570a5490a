#include <feedline/cuda.h>
#include <feedline/loader.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "convert.h"
#include "function.h"
#include "interpreter.h"
#include "op.h"

namespace feedline::python {
namespace {

using namespace std::chrono_literals;

constexpr auto kSignalInterval = 20ms;
/// How long closing waits for a thread inside a user's function, which may never return.
constexpr auto kPatience = 1s;

Indices to_indices(nb::handle array) { return to_vector(nb::cast<Vector<std::int64_t>>(array)); }

Sampler sampler_from(const nb::callable& function) {
  return {[function = share(function)](std::int64_t epoch, Random /*random*/) {
    const AcquireGil gil;
    return to_indices(call(function, nb::make_tuple(epoch)));
  }};
}

BatchSampler batch_sampler_from(const nb::callable& function) {
  return {[function = share(function)](std::int64_t epoch, Random /*random*/) {
    const AcquireGil gil;
    const nb::object drawn = call(function, nb::make_tuple(epoch));
    std::vector<Indices> batches;
    for (const nb::handle batch : drawn) batches.push_back(to_indices(batch));
    return batches;
  }};
}

template <class T>
T get(const nb::dict& given, const char* name) {
  T value{};
  if (!nb::try_cast(given[name], value))
    throw OptionError(std::string(name) + " is of the wrong type, or out of range");
  return value;
}

LoaderOptions to_options(const nb::dict& given) {
  using Name = std::string_view;
  LoaderOptions options{
      .batch_size = get<std::optional<std::int64_t>>(given, "batch_size"),
      .shuffle = choose<Shuffle>("shuffle", get<Name>(given, "shuffle"),
                                 {"none", "full", "blocks", "chunks"}),
      .seed = get<std::uint64_t>(given, "seed"),
      .sampler = get<std::optional<Sampler>>(given, "sampler"),
      .batch_sampler = get<std::optional<BatchSampler>>(given, "batch_sampler"),
      .last_batch = choose<LastBatch>("last_batch", get<Name>(given, "last_batch"),
                                      {"partial", "pad", "drop"}),
      .repeat = get<bool>(given, "repeat"),
      .rank = get<int>(given, "rank"),
      .world_size = get<int>(given, "world_size"),
      .distributed = get<bool>(given, "distributed"),
      .on_error = choose<OnError>("on_error", get<Name>(given, "on_error"), {"raise", "skip"}),
      .max_errors = get<std::int64_t>(given, "max_errors"),
      .with_index = get<bool>(given, "with_index"),
      .num_threads = get<std::optional<int>>(given, "num_threads"),
      .prefetch = get<std::optional<int>>(given, "prefetch"),
      .warn =
          [warn = share(given["warn"])](const std::string& message) {
            const AcquireGil gil;
            call(warn, nb::make_tuple(to_python(Name(message))));
          },
      .device = parse_device(get<Name>(given, "device")),
      .batch_ops = unwrap(get<std::vector<OpHandle>>(given, "batch_ops")),
      .as_lists = get<bool>(given, "as_lists"),
      .on_thread_start = use_worker_pools(get<nb::list>(given, "worker_pools")),
  };
  for (const auto [field, pad] : get<nb::dict>(given, "pad")) {
    options.pad.append(
        to_text(field),
        {nb::cast<double>(pad[0]), choose<Pad::Side>("side", to_text(pad[1]), {"right", "left"}),
         nb::cast<std::int64_t>(pad[2]), to_text(pad[3])});
  }
  return options;
}

/// Never waits for its threads with the GIL, which they may need.
class PythonLoader : public Loader {
 public:
  PythonLoader(const Dataset& dataset, const nb::dict& options)
      : Loader(dataset, to_options(options)),
        schema_(dataset.schema()),
        as_lists_(get<bool>(options, "as_lists")) {}
  PythonLoader(const PythonLoader&) = delete;
  PythonLoader& operator=(const PythonLoader&) = delete;
  ~PythonLoader() { shut_down(); }

  void shut_down() {
    without_gil([&] { close(kPatience); });
  }

  /// After `poll` gave None: waits a moment for the batch. False if there is none to wait for.
  bool wait_for_batch() {
    if (!timed_out()) return false;
    without_gil([&] { wait(kSignalInterval); });
    return true;
  }

  /// (fields, index, valid), or None if no batch is ready.
  nb::object poll(bool as_numpy) {
    const std::optional<Batch> batch = without_gil([&] { return next(0s); });
    if (!batch) return nb::none();

    const Arrays arrays = as_numpy ? Arrays::numpy : Arrays::dlpack;
    const nb::dict fields;
    for (const auto& [name, column] : batch->columns()) {
      const auto* whole = std::get_if<Tensor>(&column);
      // A count that a batch op states of all rows. Kernels take it as an int.
      const bool is_count =
          whole != nullptr && whole->shape().rank() < batch->index().shape().rank();
      const nb::object value =
          is_count ? nb::cast(whole->item<std::int64_t>()) : to_python(column, arrays);
      const bool is_triple =
          !as_lists_ && column.index() == 1 && schema_.contains(name) && schema_[name].sparse;
      fields[to_python(std::string_view(name))] = is_triple ? nb::tuple(value) : value;
    }
    return nb::make_tuple(fields, to_python(batch->index(), arrays),
                          to_python(batch->valid(), arrays));
  }

 private:
  Schema schema_;
  bool as_lists_;
};

nb::object describe_errors(const PythonLoader& loader) {
  Value::List errors;
  for (const SkippedSample& error : loader.errors())
    errors.emplace_back(Value::List{error.index, error.epoch, error.message});
  return to_python(Value(errors));
}

nb::object describe_stats(const PythonLoader& loader) {
  const LoaderStats stats = loader.stats();
  Value::Map all{{"batches", stats.batches},
                 {"samples", stats.samples},
                 {"threads", stats.threads},
                 {"read_seconds", stats.read_seconds},
                 {"decode_seconds", stats.decode_seconds},
                 {"idle_seconds", stats.idle_seconds},
                 {"wait_seconds", stats.wait_seconds}};
  if (const auto& gpu = stats.gpu) {
    all.set("nvjpeg_hardware_images", gpu->nvjpeg_hardware_images);
    all.set("nvjpeg_hybrid_images", gpu->nvjpeg_hybrid_images);
    all.set("nvjpeg_refusals", gpu->nvjpeg_refusals);
    all.set("nvdec_frames", gpu->nvdec_frames);
    all.set("nvdec_decoders", gpu->nvdec_decoders);
    all.set("cufile_reads", gpu->cufile_reads);
    all.set("cufile_refusals", gpu->cufile_refusals);
  }
  return to_python(Value(std::move(all)));
}

}  // namespace

void bind_loader(nb::module_& module) {
  nb::class_<Sampler>(module, "Sampler")
      .def_static("from_function", sampler_from)
      .def_static("repeated_augmentation", repeated_augmentation)
      .def_static(
          "weighted",
          [](const Vector<double>& weights, std::optional<std::int64_t> count) {
            return weighted(to_vector(weights), count);
          },
          nb::arg(), nb::arg().none());
  nb::class_<BatchSampler>(module, "BatchSampler")
      .def_static("from_function", batch_sampler_from)
      .def_static(
          "bucketed",
          [](const Vector<double>& lengths, std::optional<std::int64_t> batch_size,
             std::optional<double> max_total) {
            return bucketed(to_vector(lengths), {batch_size, max_total});
          },
          nb::arg(), nb::arg().none(), nb::arg().none());

  nb::class_<PythonLoader>(module, "Loader")
      .def(nb::init<const Dataset&, const nb::dict&>())
      .def("size", &Loader::size)
      .def("start", &Loader::start)
      .def("poll", &PythonLoader::poll)
      .def("wait", &PythonLoader::wait_for_batch)
      .def("set_epoch", nb::overload_cast<std::int64_t>(&Loader::set_epoch))
      .def("set_step", nb::overload_cast<std::int64_t, std::int64_t>(&Loader::set_epoch))
      .def("rank", &Loader::rank)
      .def("world_size", &Loader::world_size)
      .def("epoch", &Loader::epoch)
      .def("step", &Loader::step)
      .def("state", [](const PythonLoader& self) { return to_python(self.state()); })
      .def("load_state",
           [](PythonLoader& self, const nb::dict& state) { self.load_state(to_value(state)); })
      .def("errors", describe_errors)
      .def("stats", describe_stats)
      .def("explain",
           [](const PythonLoader& self) { return to_python(std::string_view(self.explain())); })
      .def("stop", &Loader::stop)
      .def("close", &PythonLoader::shut_down);
}

}  // namespace feedline::python

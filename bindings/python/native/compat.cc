#include <feedline/compat/fixed_length_record_reader.h>
#include <feedline/compat/holofile_source.h>
#include <feedline/compat/npy_loader.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "bindings.h"
#include "convert.h"
#include "interpreter.h"

namespace feedline::python {
namespace {

using namespace compat;
using Extents = std::vector<std::int64_t>;
using Released = nb::call_guard<ReleaseGil>;

Extents to_extents(const Shape& shape) { return {shape.begin(), shape.end()}; }
nb::bytes to_bytes(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

void bind_npy_loader(nb::module_& module) {
  nb::class_<NPYLoader>(module, "NPYLoader")
      .def(nb::init())
      .def("open", [](NPYLoader& self, const nb::bytes& path,
                      int layout) { self.open(to_text(path), static_cast<DataLayout>(layout)); })
      .def("is_open", &NPYLoader::is_open)
      .def("is_fortran", &NPYLoader::is_fortran)
      .def("shape",
           [](const NPYLoader& self, int type) {
             TensorView view;
             self.init_tensor(view, static_cast<DataType>(type));
             return to_extents(view.shape);
           })
      .def(
          "fill",
          [](NPYLoader& self, const Extents& shape, int type, int layout, std::uintptr_t address,
             const Extents& strides) {
            self.fill_tensor({Shape(shape), static_cast<DataType>(type),
                              static_cast<DataLayout>(layout), std::bit_cast<void*>(address),
                              Shape(strides)});
          },
          Released());
}

void translate_status(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const StatusError& error) {
    const nb::object exception =
        nb::module_::import_("feedline.compat.errors")
            .attr("_from_status")(static_cast<int>(error.code()), to_bytes(error.what()));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

void bind_record_reader(nb::module_& module) {
  using Reader = FixedLengthRecordReader;
  nb::register_exception_translator(translate_status);
  nb::class_<FilenameQueue>(module, "FilenameQueue")
      .def(nb::init())
      .def("enqueue_many",
           [](FilenameQueue& self, const nb::list& names) {
             self.EnqueueMany(to_value(names).strings());
           })
      .def("close", &FilenameQueue::Close)
      .def("size", &FilenameQueue::Size);

  // Whatever takes the reader's lock lets go of the GIL, which the lock's holder may need.
  nb::class_<Reader>(module, "FixedLengthRecordReader")
      .def("__init__",
           [](Reader* self, const Extents& sizes, std::string_view container,
              std::string_view shared_name, std::string_view encoding) {
             new (self) Reader(sizes[0], Reader::HeaderBytes(sizes[1])
                                             .FooterBytes(sizes[2])
                                             .HopBytes(sizes[3])
                                             .Container(container)
                                             .SharedName(shared_name)
                                             .Encoding(encoding));
           })
      .def("read_up_to",
           [](Reader& self, FilenameQueue& queue, std::int64_t count) {
             nb::list keys;
             nb::list values;
             for (const auto& record : without_gil([&] { return self.ReadUpTo(queue, count); })) {
               keys.append(to_bytes(record.key));
               values.append(to_bytes(record.value));
             }
             return nb::make_tuple(keys, values);
           })
      .def("num_records_produced", &Reader::NumRecordsProduced, Released())
      .def("num_work_units_completed", &Reader::NumWorkUnitsCompleted, Released())
      .def("reset", &Reader::Reset, Released())
      .def("serialize_state",
           [](const Reader& self) {
             return to_bytes(without_gil([&] { return self.SerializeState(); }));
           })
      .def("restore_state", [](Reader& self, const nb::bytes& state) {
        without_gil([&, text = to_text(state)] { self.RestoreState(text); });
      });
}

void bind_holofile_source(nb::module_& module) {
  nb::class_<HolofileSource>(module, "HolofileSource")
      .def(nb::init<std::string_view>(), Released())
      .def("shape", [](const HolofileSource& self) { return to_extents(self.shape()); })
      .def("dtype", [](const HolofileSource& self) { return to_string(self.dtype()); })
      .def("next",
           [](HolofileSource& self) { return to_python(without_gil([&] { return self.next(); })); })
      .def("update", &HolofileSource::update, Released());
}

}  // namespace

void bind_compat(nb::module_& module) {
  bind_npy_loader(module);
  bind_record_reader(module);
  bind_holofile_source(module);
}

}  // namespace feedline::python

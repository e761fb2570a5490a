#include <feedline/cuda.h>

#include "bindings.h"
#include "convert.h"
#include "interpreter.h"

namespace feedline::python {

void bind_device(nb::module_& module) {
  nb::class_<Tensor>(module, "DeviceTensor")
      .def("dtype", [](const Tensor& self) { return to_python(to_string(self.dtype())); })
      .def("shape",
           [](const Tensor& self) {
             return to_python(Value(std::vector(self.shape().begin(), self.shape().end())));
           })
      .def("device_id", [](const Tensor& self) { return self.device().id; })
      .def("row", &Tensor::row)
      .def("use_on", cuda::use_on)
      .def("share", share_by_dlpack)
      .def("to_host", [](const Tensor& self) {
        return to_python(without_gil([&] { return cuda::to_host(self); }));
      });
  module.def("to_device", [](nb::handle array, nb::handle device) {
    return cuda::to_device(to_tensor(array), parse_device(to_text(device)));
  });
}

}  // namespace feedline::python

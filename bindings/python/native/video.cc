#include <feedline/video.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "bindings.h"
#include "convert.h"
#include "op.h"

namespace feedline::python {

void bind_video(nb::module_& module) {
  module.def(
      "decode_video",
      [](std::optional<std::int64_t> length, std::int64_t stride, std::string_view clips,
         std::optional<double> fps, bool pad, bool rotate, std::optional<int> stream) {
        const auto mode = choose<video::Clips>("clips", clips, {"all", "random", "uniform"});
        return OpHandle{video::decode({length, stride, mode, fps, pad, rotate, stream})};
      },
      nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
      nb::arg().none());
}

}  // namespace feedline::python

#include <feedline/audio.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "bindings.h"
#include "convert.h"
#include "op.h"

namespace feedline::python {

void bind_audio(nb::module_& module) {
  module.def(
      "audio_decode",
      [](std::optional<int> rate, bool downmix, std::string_view dtype, double offset,
         std::optional<double> duration, double quality) {
        return OpHandle{
            audio::decode({rate, downmix, parse_dtype(dtype), offset, duration, quality})};
      },
      nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def(
      "audio_resample",
      [](int rate, std::optional<int> input_rate, double quality) {
        return OpHandle{audio::resample({rate, input_rate, quality})};
      },
      nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace feedline::python

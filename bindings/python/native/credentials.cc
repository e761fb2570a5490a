#include <feedline/credentials.h>

#include "bindings.h"
#include "convert.h"
#include "interpreter.h"

namespace feedline::python {
namespace {

/// From the two keys, the token, and the expiry in seconds since 1970 or None.
Credentials to_credentials(const Value::List& parts) {
  Credentials credentials{parts.at(0).string(), parts.at(1).string(), parts.at(2).string()};
  if (!parts.at(3).is_null()) {
    credentials.expiry_time =
        std::chrono::system_clock::time_point(std::chrono::seconds(parts.at(3).integer()));
  }
  return credentials;
}

}  // namespace

void bind_credentials(nb::module_& module) {
  module.def(
      "set_credentials",
      [](nb::handle source) {
        if (source.is_none()) return set_credentials({});
        set_credentials([function = share(source)] {
          const AcquireGil gil;
          return to_credentials(to_value(call(function, nb::tuple())).list());
        });
      },
      nb::arg().none());
  module.def("set_profile_resolver", [](nb::handle resolve) {
    set_profile_resolver([function = share(resolve)](const std::string& profile) {
      const AcquireGil gil;
      return to_credentials(
          to_value(call(function, nb::make_tuple(to_python(std::string_view(profile))))).list());
    });
  });
}

}  // namespace feedline::python

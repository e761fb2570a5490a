#include <feedline/config.h>
#include <feedline/format.h>

#include "bindings.h"
#include "convert.h"
#include "interpreter.h"

namespace feedline::python {
namespace {

Value describe(const OptionTable& table) {
  Value::List options;
  for (const OptionSpec& spec : table) {
    options.emplace_back(
        Value::List{spec.name, std::string(to_string(spec.type)), spec.default_value, spec.help});
  }
  return options;
}

void bind_settings(nb::module_& module) {
  module.def("version", [] { return to_python(version()); });
  module.def("usable_cpus", usable_cpus);
  module.def("configure", [](const nb::dict& changes) {
    return to_python(Value(configure(to_value(changes).map())));
  });
  module.def("setting_table", [] { return to_python(describe(setting_table())); });
  module.def("raise_unknown_name", [](nb::handle kind, nb::handle name, nb::handle known) {
    feedline::detail::throw_unknown_name(to_value(kind).string(), to_value(name).string(),
                                         to_value(known).strings());
  });
  module.def("formats", [] {
    Value::Map all;
    for (const Format& format : formats())
      all.append(format.name, Value::List{format.summary, describe(format.options)});
    return to_python(Value(all));
  });
  module.def("file_list_options", [] {
    Value::Map all;
    for (const Format& format : formats())
      all.append(format.name, Value::List{format.root_option, format.file_list_options});
    return to_python(Value(all));
  });
}

}  // namespace
}  // namespace feedline::python

NB_MODULE(_native, module) {
  using namespace feedline::python;
  // A thread that was left inside a user's function still holds objects at exit.
  nb::set_leak_warnings(false);
  register_exception_translator();
  feedline::set_interrupt_check(check_signals);
  bind_settings(module);
  bind_credentials(module);
  bind_ops(module);
  bind_dataset(module);
  bind_functions(module);
  bind_text(module);
  bind_workers(module);
  bind_extensions(module);
  bind_inspect(module);
  bind_device(module);
  bind_loader(module);
  bind_compat(module);
  bind_dali(module);
}

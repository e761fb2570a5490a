#include <dlfcn.h>
#include <feedline/config.h>
#include <feedline/format.h>

#include "bindings.h"
#include "convert.h"
#include "interpreter.h"

namespace feedline::python {
namespace {

/// The deleter of a reader that a format in Python has opened. Its Python dataset owns the reader.
struct OpenedInPython {
  SharedObject dataset;

  void operator()(const Reader* /*reader*/) { dataset.reset(); }
};

/// Each option is its name, whether it is a string, its default and its help.
void register_python_format(nb::handle name, nb::handle summary, const nb::list& options,
                            const nb::callable& open, const nb::callable& detect) {
  Format format{.name = to_text(name), .summary = to_text(summary)};
  for (const nb::handle option : options) {
    format.options.push_back({to_text(option[0]),
                              nb::cast<bool>(option[1]) ? OptionType::string : OptionType::json,
                              to_value(option[2]), to_text(option[3])});
  }
  format.detect = [detect = share(detect)](const Probe& probe) {
    const AcquireGil gil;
    return nb::cast<bool>(call(detect, nb::make_tuple(to_python(std::string_view(probe.path)))));
  };
  format.open = [open = share(open)](const OpenRequest& request) {
    const AcquireGil gil;
    const nb::object dataset = call(
        open, nb::make_tuple(to_python(Value(request.paths)), to_python(Value(request.options))));
    return std::shared_ptr<const Reader>(
        nb::cast<const Dataset&>(dataset.attr("_native")).reader().get(),
        OpenedInPython{share(dataset)});
  };
  register_format(std::move(format));
}

nb::object python_origin(const Dataset& dataset) {
  const auto* opened = std::get_deleter<OpenedInPython>(dataset.reader());
  return opened != nullptr ? nb::borrow(opened->dataset.get()) : nb::none();
}

/// The library is never unloaded, since what it registers lives as long as the process.
void load_plugin(nb::handle path) {
  const std::string name = to_text(path);
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error(std::string("cannot load the plugin: ") + dlerror());
  const auto* built_for = static_cast<const char*>(dlsym(library, "feedline_plugin_version"));
  if (built_for != nullptr && built_for != version()) {
    throw Error(name + " was built for Feedline " + built_for + ", and this is " +
                std::string(version()) + ": build it again");
  }
  if (void* entry = dlsym(library, "feedline_plugin")) reinterpret_cast<void (*)()>(entry)();
}

}  // namespace

void bind_extensions(nb::module_& module) {
  module.def("register_format", register_python_format);
  module.def("python_origin", python_origin);
  module.def("load_plugin", load_plugin);
}

}  // namespace feedline::python

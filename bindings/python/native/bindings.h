#pragma once

#include <nanobind/nanobind.h>

// The extension is private. The package's Python code gives it keywords, defaults and docstrings.

namespace feedline::python {

void bind_credentials(nanobind::module_& module);
void bind_ops(nanobind::module_& module);
void bind_inspect(nanobind::module_& module);
void bind_dataset(nanobind::module_& module);
void bind_functions(nanobind::module_& module);
void bind_text(nanobind::module_& module);
void bind_workers(nanobind::module_& module);
void bind_extensions(nanobind::module_& module);
void bind_device(nanobind::module_& module);
void bind_loader(nanobind::module_& module);
void bind_compat(nanobind::module_& module);
void bind_dali(nanobind::module_& module);

}  // namespace feedline::python

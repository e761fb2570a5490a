#pragma once

#include <feedline/export.h>
#include <feedline/option.h>
#include <feedline/value.h>

#include <string_view>

namespace feedline {

FEEDLINE_API std::string_view version();

/// Changes process-wide settings and returns them all. A setting given here wins over its
/// FEEDLINE_* variable, and a null value hands it back. Thread-safe.
FEEDLINE_API Options configure(const Options& changes = {});
FEEDLINE_API const OptionTable& setting_table();

/// `check` is called now and then during long steps, such as listing a tree, on the thread that
/// started the step. It may throw to abandon the step.
FEEDLINE_API void set_interrupt_check(void (*check)());

/// The CPUs that this process may use, given its affinity, its cgroup's quota and other local
/// ranks.
FEEDLINE_API int usable_cpus();

}  // namespace feedline

#pragma once

#include <feedline/export.h>
#include <feedline/option.h>
#include <feedline/value.h>

#include <string_view>

namespace feedline {

/// Returns the library's version, such as "0.1.0". It is a static string.
FEEDLINE_API std::string_view version();

/// Applies `changes` to the settings of the process, and returns all settings. A setting is the
/// last value given here, or else that of its FEEDLINE_* variable, or else its default. A null
/// value withdraws the one given before. An unknown name or a wrong value is an OptionError, and
/// then nothing changes. Thread-safe.
FEEDLINE_API Options configure(const Options& changes = {});
/// Returns the names, types, defaults and help of the settings. It lives as long as the process.
FEEDLINE_API const OptionTable& setting_table();

/// Has `check` called about ten times a second during long steps, such as listing a tree, on the
/// thread that started the step. If it throws, the step is abandoned and its caller gets that
/// exception. It replaces the earlier function, and null removes it. Thread-safe.
FEEDLINE_API void set_interrupt_check(void (*check)());

/// Returns how many CPUs this process may use, which is at least 1: the smaller of its affinity and
/// its cgroup's quota, divided among the local ranks that share them. Thread-safe.
FEEDLINE_API int usable_cpus();

}  // namespace feedline

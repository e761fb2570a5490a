#pragma once

#include <feedline/error.h>
#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace feedline {

template <class E, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw E(fmt::format(format, std::forward<Args>(args)...));
}

/// Throws an OptionError unless `condition` holds.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) fail<OptionError>(format, std::forward<Args>(args)...);
}

/// Runs `work`, and puts `context` before the message of any error. A context that is costly to
/// build may be a function, which runs only then.
template <class Describe, class Work>
decltype(auto) with_context(const Describe& context, const Work& work) {
  try {
    return work();
  } catch (Error& error) {
    if constexpr (std::is_invocable_v<Describe>) {
      error.add_context(context());
    } else {
      error.add_context(context);
    }
    throw;
  }
}

/// Throws the IoError that fits `error_number`.
[[noreturn]] void throw_system_error(std::string_view path, int error_number);

}  // namespace feedline

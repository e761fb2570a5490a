#pragma once

#include <feedline.h>
#include <feedline/error.h>

#include <new>
#include <string>
#include <string_view>
#include <type_traits>

// Where C calls C++. Each library that includes this has an error message of its own.

namespace feedline::c {

inline thread_local std::string last_error;

inline fl_status report(fl_status status, const char* message) noexcept {
  try {
    last_error = message;
  } catch (const std::bad_alloc&) {
    last_error.clear();
  }
  return status;
}

/// For the exception that is being handled.
inline fl_status report_exception() noexcept {
  try {
    throw;
  } catch (const OptionError& error) {
    return report(FL_OPTION_ERROR, error.what());
  } catch (const DataError& error) {
    return report(FL_DATA_ERROR, error.what());
  } catch (const IndexError& error) {
    return report(FL_INDEX_ERROR, error.what());
  } catch (const NotFoundError& error) {
    return report(FL_NOT_FOUND, error.what());
  } catch (const IoError& error) {
    return report(FL_STORAGE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return report(FL_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(FL_ERROR, error.what());
  } catch (...) {
    return report(FL_ERROR, "an unknown exception");
  }
}

/// Runs `work`, which may return a status, and turns what it throws into one.
template <class Work>
fl_status guarded(const Work& work) noexcept {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
      work();
      return FL_OK;
    } else {
      return work();
    }
  } catch (...) {
    return report_exception();
  }
}

/// `pointer`, unless it is null.
template <class T>
T* given(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw OptionError(std::string(name) + " is NULL");
  return pointer;
}

/// Stores a call's result. It is made only once there is a place for it, so that none can leak.
template <class T, class Make>
void produce(T* result, const Make& make) {
  T& place = *given(result, "the place for the result");
  place = make();
}

/// Stores two results, or neither.
template <class First, class Second>
void store(First* first, std::type_identity_t<First> a, Second* second,
           std::type_identity_t<Second> b) {
  given(second, "the place for the second result");
  *given(first, "the place for the first result") = a;
  *second = b;
}

}  // namespace feedline::c

#pragma once

#include <dlfcn.h>

#include <string>

namespace feedline::gpu {

/// A shared library that is loaded at run time, and stays loaded.
class Library {
 public:
  /// Converts to a pointer to any function.
  struct Symbol {
    template <class Function>
    operator Function*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Function*>(address);
    }

    void* address;
  };

  explicit Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) error_ = dlerror();
  }

  /// Why it, or a function that was looked for, is missing. Empty if none is.
  const std::string& error() const { return error_; }

  Symbol find(const char* name) {
    void* address = error_.empty() ? dlsym(handle_, name) : nullptr;
    if (address == nullptr && error_.empty()) error_ = dlerror();
    return {address};
  }

 private:
  void* handle_;
  std::string error_;
};

}  // namespace feedline::gpu

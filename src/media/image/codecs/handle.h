#pragma once

#include <memory>
#include <new>

namespace feedline::media {

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};

/// Owns an object of a C library.
template <class T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

/// For constructors that fail only for lack of memory.
template <auto Release, class T>
Handle<T, Release> own(T* created) {
  if (created == nullptr) throw std::bad_alloc();
  return Handle<T, Release>(created);
}

}  // namespace feedline::media

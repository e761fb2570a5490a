#pragma once

#include <feedline.h>
#include <feedline/loader.h>

#include "boundary.h"

struct fl_dataset {
  feedline::Dataset value;
};

struct fl_op {
  feedline::OpPtr value;
};

struct fl_loader {
  feedline::Loader value;
};

struct fl_batch {
  feedline::Batch value;
};

struct fl_tensor {
  feedline::Tensor value;
};

namespace feedline::c {

inline const Dataset& of(const fl_dataset* handle) { return given(handle, "the dataset")->value; }
inline const OpPtr& of(const fl_op* handle) { return given(handle, "an op")->value; }
inline Loader& of(fl_loader* handle) { return given(handle, "the loader")->value; }
inline const Batch& of(const fl_batch* handle) { return given(handle, "the batch")->value; }
inline const Tensor& of(const fl_tensor* handle) { return given(handle, "the tensor")->value; }

/// A call whose one result is what `make` returns.
template <class T, class Make>
fl_status result(T* place, const Make& make) noexcept {
  return guarded([&] { produce(place, make); });
}

/// For fl_string_free.
inline char* new_string(std::string_view text) {
  char* copy = new char[text.size() + 1]();
  text.copy(copy, text.size());
  return copy;
}

inline char* new_json(const Value& value) { return new_string(to_json(value)); }

}  // namespace feedline::c

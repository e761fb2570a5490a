#pragma once

#include <feedline/op.h>

#include <vector>

namespace feedline::python {

struct OpHandle {
  OpPtr op;
};

inline Ops unwrap(const std::vector<OpHandle>& handles) {
  Ops ops;
  ops.reserve(handles.size());
  for (const OpHandle& handle : handles) ops.push_back(handle.op);
  return ops;
}

}  // namespace feedline::python

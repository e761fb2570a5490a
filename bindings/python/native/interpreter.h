#pragma once

#include <feedline/error.h>
#include <nanobind/nanobind.h>

#include <memory>
#include <string>

// Moving between Python and Feedline's threads. Once the interpreter is exiting, Python kills any
// other thread that asks for the GIL by unwinding it, which aborts the process at the first
// noexcept frame. Here such a thread sleeps instead, until the process has ended.

namespace feedline::python {

namespace nb = nanobind;

/// A worker process has died. It keeps its class, and gains context, on its way through Python.
class WorkerError : public Error {
 public:
  using Error::Error;
};

class ReleaseGil {
 public:
  ReleaseGil() : state_(PyEval_SaveThread()) {}
  ReleaseGil(const ReleaseGil&) = delete;
  ReleaseGil& operator=(const ReleaseGil&) = delete;
  ~ReleaseGil();

 private:
  PyThreadState* state_;
};

/// A native thread keeps its Python state from its first use of this, and needs the GIL once more
/// when it ends. So never join such a thread with the GIL held.
class AcquireGil {
 public:
  /// Throws if the interpreter is exiting.
  AcquireGil();
  AcquireGil(const AcquireGil&) = delete;
  AcquireGil& operator=(const AcquireGil&) = delete;
  ~AcquireGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_{};
};

template <class Work>
auto without_gil(const Work& work) {
  const ReleaseGil released;
  return work();
}

/// A reference that any thread may copy and drop, with or without the GIL.
using SharedObject = std::shared_ptr<PyObject>;
SharedObject share(nb::handle object);

/// Calls `function` with the GIL held. What it raises is thrown as an exception that can cross
/// threads and gain context, and is raised again, with its traceback, when it reaches Python.
nb::object call(const SharedObject& function, const nb::tuple& arguments);

/// Runs Python's signal handlers, with or without the GIL, and throws what they raise.
void check_signals();

void register_exception_translator();

}  // namespace feedline::python

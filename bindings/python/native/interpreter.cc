#include "interpreter.h"

#include <unistd.h>

#include <cstring>

namespace feedline::python {
namespace {

template <class Work>
auto or_sleep_forever(const Work& call_into_python) {
  try {
    return call_into_python();
  } catch (...) {
    while (true) pause();
  }
}

/// Python makes a state for a native thread that takes the GIL, and drops it, with the values of
/// every `threading.local()`, when the thread lets go. This keeps it until the thread ends.
class KeptThreadState {
 public:
  /// With the GIL held.
  KeptThreadState() { PyGILState_Ensure(); }
  KeptThreadState(const KeptThreadState&) = delete;
  KeptThreadState& operator=(const KeptThreadState&) = delete;
  ~KeptThreadState() {
    if (Py_IsInitialized() == 0) return;
    or_sleep_forever([] {
      const PyGILState_STATE state = PyGILState_Ensure();
      PyGILState_Release(PyGILState_LOCKED);
      PyGILState_Release(state);
    });
  }
};

/// A Python exception on its way through C++.
struct Raised {
  SharedObject object;
};

template <class Base>
class RaisedAs : public Base, public Raised {
 public:
  RaisedAs(std::string message, SharedObject raised)
      : Base(std::move(message)), Raised{std::move(raised)} {}
};

/// KeyboardInterrupt and SystemExit, which nothing may take for an error of the data's or a
/// sampler's.
class Interrupt : public std::exception, public Raised {
 public:
  explicit Interrupt(SharedObject raised) : Raised{std::move(raised)} {}
};

nb::object error_class(const char* name) {
  return nb::module_::import_("feedline._errors").attr(name);
}

nb::str to_message(const char* text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "backslashreplace"));
}

[[noreturn]] void throw_pending() {
  const nb::python_error error;
  SharedObject exception = share(error.value());
  if (!error.matches(PyExc_Exception)) throw Interrupt(std::move(exception));
  if (error.matches(error_class("WorkerError"))) throw WorkerError(nb::str(error.value()).c_str());
  if (error.matches(error_class("DataError"))) {
    const auto text =
        nb::cast<nb::bytes>(nb::str(error.value()).attr("encode")("utf-8", "backslashreplace"));
    throw RaisedAs<DataError>(text.c_str(), std::move(exception));
  }
  throw RaisedAs<Error>("raised in a function that Feedline called", std::move(exception));
}

const char* class_name(const Error& error) {
  if (dynamic_cast<const DataError*>(&error) != nullptr) return "DataError";
  if (dynamic_cast<const OptionError*>(&error) != nullptr) return "OptionError";
  if (dynamic_cast<const IndexError*>(&error) != nullptr) return "SampleIndexError";
  if (dynamic_cast<const NotFoundError*>(&error) != nullptr) return "NotFoundError";
  if (dynamic_cast<const IoError*>(&error) != nullptr) return "StorageError";
  if (dynamic_cast<const WorkerError*>(&error) != nullptr) return "WorkerError";
  return "Error";
}

void set_pending(nb::handle exception) { PyErr_SetObject(exception.type().ptr(), exception.ptr()); }

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Interrupt& interrupt) {
    set_pending(interrupt.object.get());
  } catch (const RaisedAs<Error>& error) {
    nb::handle(error.object.get()).attr("add_note")(to_message(error.what()));
    set_pending(error.object.get());
  } catch (const Error& error) {
    const nb::object exception = error_class(class_name(error))(to_message(error.what()));
    if (const auto* raised = dynamic_cast<const Raised*>(&error)) {
      exception.attr("__cause__") = nb::handle(raised->object.get());
    }
    set_pending(exception);
  }
}

}  // namespace

ReleaseGil::~ReleaseGil() {
  or_sleep_forever([&] { PyEval_RestoreThread(state_); });
}

AcquireGil::AcquireGil() {
  if (Py_IsInitialized() == 0) throw Error("Python is exiting");
  const bool is_new_thread = PyGILState_GetThisThreadState() == nullptr;
  state_ = or_sleep_forever(PyGILState_Ensure);
  if (is_new_thread) {
    thread_local const KeptThreadState kept;
  }
}

SharedObject share(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (Py_IsInitialized() == 0) return;
            or_sleep_forever([&] {
              const PyGILState_STATE state = PyGILState_Ensure();
              Py_DecRef(held);
              PyGILState_Release(state);
            });
          }};
}

nb::object call(const SharedObject& function, const nb::tuple& arguments) {
  PyObject* result =
      or_sleep_forever([&] { return PyObject_CallObject(function.get(), arguments.ptr()); });
  if (result == nullptr) throw_pending();
  return nb::steal(result);
}

void check_signals() {
  const AcquireGil gil;
  if (PyErr_CheckSignals() != 0) throw Interrupt(share(nb::python_error().value()));
}

void register_exception_translator() { nb::register_exception_translator(translate); }

}  // namespace feedline::python

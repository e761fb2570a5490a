#include "worker_pool.h"

#include <nanobind/stl/shared_ptr.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "bindings.h"
#include "convert.h"
#include "platform/shared_memory.h"

namespace feedline::python {
namespace {

constexpr std::chrono::milliseconds kLivenessInterval(50);
constexpr const char* kClosed = "the worker processes have been closed";

/// Its socket does not tell, if it has left children that hold that open.
bool has_ended(pid_t process) {
  siginfo_t info{};
  if (waitid(P_PID, process, &info, WEXITED | WNOHANG | WNOWAIT) == 0) return info.si_pid != 0;
  return kill(process, 0) != 0;
}

/// Ends this process after `owner`, whatever its other threads are doing. The kernel's signal for a
/// parent's death would also come when only the thread that forked ends.
void end_with(pid_t owner, bool is_parent) {
  std::thread([=] {
    while (is_parent ? getppid() == owner : kill(owner, 0) == 0)
      std::this_thread::sleep_for(4 * kLivenessInterval);
    _exit(1);
  }).detach();
}

[[noreturn]] void raise_again(const Sample& failure) {
  const AcquireGil gil;
  const std::span<const std::byte> pickled = failure.at(0).value.bytes();
  call(share(nb::module_::import_("feedline._worker").attr("raise_pickled")),
       nb::make_tuple(nb::bytes(pickled.data(), pickled.size())));
  throw Error("a worker process has failed");
}

nb::tuple call_from_python(WorkerPool& pool, std::int64_t index, const Sample& sample,
                           std::uint64_t key) {
  Message reply = without_gil([&] {
    const Message viewed = pool.call({sample, index, key});
    return Message{cloned(viewed.sample), viewed.number};
  });
  return nb::make_tuple(std::move(reply.sample), reply.number);
}

nb::object receive_request(Channel& channel) {
  std::optional<Message> request = without_gil([&] { return channel.receive(); });
  if (!request) return nb::none();
  return nb::make_tuple(request->number, cloned(request->sample), request->key);
}

}  // namespace

void WorkerPool::add(pid_t process, int socket, int memory) {
  const auto worker = std::make_shared<Worker>(process, socket, memory);
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return worker->channel.shut_down();
  all_.push_back(worker);
  idle_.push_back(worker);
  changed_.notify_one();
}

std::shared_ptr<WorkerPool::Worker> WorkerPool::reserve() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock,
                [&] { return is_closed_ || !idle_.empty() || (all_.empty() && !is_refilled_); });
  if (idle_.empty()) throw WorkerError(is_closed_ ? kClosed : last_end_);
  std::shared_ptr<Worker> worker = std::move(idle_.back());
  idle_.pop_back();
  return {worker.get(), [pool = shared_from_this(), worker](Worker*) { pool->release(worker); }};
}

void WorkerPool::release(const std::shared_ptr<Worker>& worker) {
  const std::scoped_lock lock(mutex_);
  if (worker->is_in_step && !is_closed_) {
    idle_.push_back(worker);
    return changed_.notify_one();
  }
  worker->channel.shut_down();
  worker->channel.discard();
  std::erase(all_, worker);
  changed_.notify_all();
}

std::optional<Message> WorkerPool::exchange(Worker& worker, const Message& request) const {
  const bool is_sent = worker.channel.send(request);
  worker.is_in_step = false;
  if (!is_sent) return std::nullopt;
  while (!worker.channel.wait(kLivenessInterval)) {
    if (has_ended(worker.process)) return std::nullopt;
    // The thread that refills a pool looks after signals too.
    if (!is_refilled_) check_signals();
  }
  std::optional<Message> reply = worker.channel.receive();
  worker.is_in_step = reply.has_value();
  return reply;
}

void WorkerPool::fail_for_end_of(const Worker& worker) {
  if (const std::scoped_lock lock(mutex_); is_closed_) throw WorkerError(kClosed);
  const std::string end = [&] {
    const AcquireGil gil;
    return to_text(python::call(describe_end_, nb::make_tuple(worker.process)));
  }();
  const std::scoped_lock lock(mutex_);
  last_end_ = end;
  throw WorkerError(end);
}

Message WorkerPool::call(const Message& request) {
  const std::shared_ptr<Worker> worker = reserve();
  const std::optional<Message> reply = exchange(*worker, request);
  if (!reply) fail_for_end_of(*worker);
  if (reply->number == Message::kFailed) raise_again(reply->sample);
  Message reserved{{}, reply->number};
  for (const auto& [name, value] : reply->sample)
    reserved.sample.append(name, {value.dtype(), value.shape(), value.bytes(), worker});
  return reserved;
}

void WorkerPool::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  for (const auto& worker : all_) worker->channel.shut_down();
  for (const auto& worker : idle_) worker->channel.discard();
  all_.clear();
  idle_.clear();
  changed_.notify_all();
}

void bind_workers(nb::module_& module) {
  nb::class_<WorkerPool>(module, "WorkerPool")
      .def(nb::new_([](const nb::callable& describe_end, bool is_refilled) {
        return std::make_shared<WorkerPool>(share(describe_end), is_refilled);
      }))
      .def("add", &WorkerPool::add)
      .def("call", call_from_python)
      .def("close", &WorkerPool::close);
  nb::class_<Channel>(module, "Channel")
      .def(nb::init<int, int>())
      .def("receive", receive_request)
      .def("send", [](Channel& self, const Sample& sample, std::int64_t number) {
        self.send({sample, number});
      });
  module.def("shared_memory", [] {
    const int file = platform::create_shared_memory();
    if (file >= 0) return file;
    PyErr_SetFromErrno(PyExc_OSError);
    nb::raise_python_error();
  });
  module.def("end_with", end_with);
}

}  // namespace feedline::python

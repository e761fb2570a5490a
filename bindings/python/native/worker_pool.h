#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "channel.h"
#include "interpreter.h"

namespace feedline::python {

/// Hands calls to idle worker processes, which Python starts and ends. A call that succeeds never
/// takes the GIL. Thread-safe. Hold it in a shared_ptr.
class WorkerPool : public std::enable_shared_from_this<WorkerPool> {
 public:
  /// `describe_end(pid)` says how a worker has ended. If the pool `is_refilled` after that, calls
  /// wait for a new worker once none is left. Otherwise they fail as the last one did.
  WorkerPool(SharedObject describe_end, bool is_refilled)
      : describe_end_(std::move(describe_end)), is_refilled_(is_refilled) {}

  void add(pid_t process, int socket, int memory);
  /// Without the GIL. The reply's values view the worker's memory, and it stays reserved until they
  /// are dropped. Throws what the worker raised, or a WorkerError if it has ended.
  Message call(const Message& request);
  /// Makes all calls fail, and tells the workers to end.
  void close();

 private:
  struct Worker {
    Worker(pid_t id, int socket, int memory) : process(id), channel(socket, memory) {}

    pid_t process;
    Channel channel;
    /// It has answered every request.
    bool is_in_step = true;
  };

  std::shared_ptr<Worker> reserve();
  void release(const std::shared_ptr<Worker>& worker);
  std::optional<Message> exchange(Worker& worker, const Message& request) const;
  [[noreturn]] void fail_for_end_of(const Worker& worker);

  SharedObject describe_end_;
  bool is_refilled_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<Worker>> all_;
  std::vector<std::shared_ptr<Worker>> idle_;
  bool is_closed_ = false;
  std::string last_end_ = "the call of a worker process was interrupted";
};

}  // namespace feedline::python

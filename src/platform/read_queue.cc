#include "platform/read_queue.h"

#ifdef FEEDLINE_HAS_IO_URING

#include <liburing.h>
#include <sys/uio.h>

#include <cerrno>

namespace feedline::platform {
namespace {

class UringQueue final : public ReadQueue {
 public:
  explicit UringQueue(unsigned capacity)
      : is_open_(io_uring_queue_init(capacity, &ring_, 0) == 0) {}
  ~UringQueue() override {
    if (is_open_) io_uring_queue_exit(&ring_);
  }

  bool is_open() const { return is_open_; }

  void add(int descriptor, Read& read) override {
    io_uring_sqe* request = io_uring_get_sqe(&ring_);
    io_uring_prep_read(request, descriptor, read.out.data(), read.out.size(), read.offset);
    request->rw_flags = RWF_NOWAIT;
    io_uring_sqe_set_data(request, &read);
  }

  bool submit() override {
    const int queued = static_cast<int>(io_uring_sq_ready(&ring_));
    const int submitted = queued == 0 ? 0 : io_uring_submit(&ring_);
    bool works = submitted == queued;
    for (int left = submitted; left > 0;) {
      io_uring_cqe* result = nullptr;
      if (io_uring_wait_cqe(&ring_, &result) != 0) continue;
      Read& read = *static_cast<Read*>(io_uring_cqe_get_data(result));
      read.has_succeeded = result->res == std::ssize(read.out);
      // Some file systems cannot promise not to wait.
      works &= result->res != -EOPNOTSUPP && result->res != -EINVAL;
      io_uring_cqe_seen(&ring_, result);
      --left;
    }
    return works;
  }

 private:
  io_uring ring_{};
  bool is_open_;
};

}  // namespace

std::unique_ptr<ReadQueue> ReadQueue::open(unsigned capacity) {
  auto queue = std::make_unique<UringQueue>(capacity);
  return queue->is_open() ? std::move(queue) : nullptr;
}

}  // namespace feedline::platform

#else

namespace feedline::platform {

std::unique_ptr<ReadQueue> ReadQueue::open(unsigned /*capacity*/) { return nullptr; }

}  // namespace feedline::platform

#endif

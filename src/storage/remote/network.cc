#include "storage/remote/network.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <map>
#include <set>
#include <thread>
#include <unordered_map>

#include "core/error.h"
#include "core/fork.h"
#include "core/module.h"
#include "platform/threads.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

using namespace std::chrono_literals;
using Clock = Transfer::Clock;

constexpr rlim_t kMostConnections = 256;
// More would only share the line with what is needed sooner.
constexpr std::int64_t kMostBytesInFlight = std::int64_t{64} << 20;
constexpr auto kSweepInterval = 20ms;

/// A quarter of the descriptors that the process may have.
int connection_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min(limit.rlim_cur / 4, kMostConnections));
}

class Network {
 public:
  explicit Network(std::unique_ptr<http::Engine> engine)
      : engine_(std::move(engine)), thread_([this] { run(); }) {}

  bool is_in_parent() const { return process_ != getpid(); }

  void submit(const std::shared_ptr<Transfer>& transfer, Urgency urgency) {
    const std::scoped_lock lock(mutex_);
    if (is_stopped_) return reject(*transfer);
    auto& queue = urgency == Urgency::awaited ? awaited_ : ahead_;
    if (queue.empty()) engine_->wake();
    queue.push_back(transfer);
  }

  void stop() {
    is_stopped_ = true;
    engine_->wake();
    thread_.join();
    const std::scoped_lock lock(mutex_);
    for (const auto& [listener, transfer] : running_) awaited_.push_back(transfer);
    for (const auto& [time, transfer] : pausing_) awaited_.push_back(transfer);
    for (auto* queue : {&awaited_, &ahead_}) {
      while (const std::shared_ptr<Transfer> transfer = pop(*queue)) reject(*transfer);
    }
  }

 private:
  /// A static loader's destructor may yet wait for a worker that waits for the transfer.
  static void reject(Transfer& transfer) {
    transfer.end_attempt(http::Fault::permanent, "the process is exiting", true);
  }

  void run() {
    platform::set_thread_name("feedline-net");
    // OpenSSL writes to sockets that the server may have closed.
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

    for (Clock::time_point swept; !is_stopped_;) {
      start_next();
      const bool is_idle = running_.empty() && pausing_.empty();
      for (http::Ending& ending : engine_->run(is_idle ? 1h : kSweepInterval))
        end(std::move(ending));
      if (const Clock::time_point now = Clock::now(); now - swept >= kSweepInterval) {
        sweep(now);
        swept = now;
      }
    }
  }

  void start_next() {
    while (std::ssize(running_) < connections_) {
      const std::shared_ptr<Transfer> transfer = next();
      if (!transfer) return;
      if (const std::optional<Clock::time_point> later = transfer->earliest_attempt()) {
        pausing_.emplace(*later, transfer);
        continue;
      }
      running_[transfer.get()] = transfer;
      bytes_in_flight_ += transfer->order().length.value_or(0);
      engine_->start(transfer->next_request(), transfer->begin_attempt(), *transfer);
    }
  }

  std::shared_ptr<Transfer> next() {
    while (!pausing_.empty() && pausing_.begin()->first <= Clock::now()) {
      if (auto transfer = pausing_.extract(pausing_.begin()).mapped().lock()) return transfer;
    }
    const std::scoped_lock lock(mutex_);
    if (auto transfer = pop(awaited_)) return transfer;
    // Those that pause keep their place, so that a server that asks for less gets less.
    const bool has_room = bytes_in_flight_ < kMostBytesInFlight &&
                          std::ssize(running_) + std::ssize(pausing_) < connections_ * 7 / 8;
    return has_room ? pop(ahead_) : nullptr;
  }

  static std::shared_ptr<Transfer> pop(std::deque<std::weak_ptr<Transfer>>& queue) {
    std::shared_ptr<Transfer> first;
    for (; !first && !queue.empty(); queue.pop_front()) first = queue.front().lock();
    return first;
  }

  void end(http::Ending ending) {
    const std::shared_ptr<Transfer> transfer = running_.extract(ending.listener).mapped();
    bytes_in_flight_ -= transfer->order().length.value_or(0);
    const std::string host(origin_of(transfer->next_request().url));
    if (transfer->has_heard_server() && !known_hosts_.contains(host)) known_hosts_.emplace(host);
    const std::optional<Clock::duration> pause =
        transfer->end_attempt(ending.fault, std::move(ending.cause), known_hosts_.contains(host));
    if (pause) pausing_.emplace(Clock::now() + *pause, transfer);
  }

  /// Ends the attempts that have stalled, or that nobody waits for any more.
  void sweep(Clock::time_point now) {
    std::vector<http::Listener*> given_up;
    for (const auto& [listener, transfer] : running_) {
      if (transfer.use_count() == 1 || transfer->is_stalled(now)) given_up.push_back(listener);
    }
    for (http::Listener* listener : given_up) {
      engine_->cancel(*listener);
      end({listener, http::Fault::unreachable, "the server has sent nothing within the timeout"});
    }
  }

  const pid_t process_ = getpid();
  const int connections_ = connection_limit();
  std::unique_ptr<http::Engine> engine_;
  std::atomic<bool> is_stopped_ = false;

  std::mutex mutex_;
  std::deque<std::weak_ptr<Transfer>> awaited_;
  std::deque<std::weak_ptr<Transfer>> ahead_;

  // The thread's own.
  std::unordered_map<http::Listener*, std::shared_ptr<Transfer>> running_;
  std::multimap<Clock::time_point, std::weak_ptr<Transfer>> pausing_;
  std::int64_t bytes_in_flight_ = 0;
  std::set<std::string, std::less<>> known_hosts_;

  std::thread thread_;
};

// Never destroyed. A child abandons its parent's, whose thread it lacks.
std::atomic<Network*> the_network = nullptr;

/// OpenSSL frees its tables at exit, and must not be in use then.
void stop_network() {
  if (Network* network = the_network; network != nullptr && !network->is_in_parent())
    network->stop();
}

Network& network() {
  const http::Module& module = http_module();
  const std::scoped_lock lock(fork_safe_mutex<Network>());
  if (the_network != nullptr && !the_network.load()->is_in_parent()) return *the_network;
  std::unique_ptr<http::Engine> engine = module.make_engine(connection_limit());
  if (!engine) fail<IoError>("cannot use the network: too many files are open");
  if (the_network.exchange(new Network(std::move(engine))) == nullptr) std::atexit(stop_network);
  return *the_network;
}

}  // namespace

const http::Module& http_module() {
  using Entry = const http::Module*();
  static const http::Module* const loaded = reinterpret_cast<Entry*>(
      load_module("http", http::kInterfaceVersion, "URLs need libcurl 7.88 or later"))();
  return *loaded;
}

void submit(const std::shared_ptr<Transfer>& transfer, Urgency urgency) {
  network().submit(transfer, urgency);
}

}  // namespace feedline::storage

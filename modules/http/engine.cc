#include "engine.h"

#include <algorithm>
#include <unordered_map>

#include "exchange.h"
#include "platform/poller.h"

namespace feedline::storage::http {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

/// Drives libcurl by its sockets: `curl_multi_perform` would visit every request on every event.
class CurlEngine final : public Engine {
 public:
  explicit CurlEngine(int connections) : multi_(curl_multi_init()) {
    curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, long{connections});
    curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
    curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, on_timer);
  }

  ~CurlEngine() override {
    while (!running_.empty()) cancel(*running_.begin()->first);
    curl_multi_cleanup(multi_);
  }

  bool is_usable() const { return poller_ && multi_ != nullptr; }

  void start(const Request& request, const std::string& range, Listener& listener) override {
    if (idle_.empty()) idle_.push_back(std::make_unique<Exchange>());
    Exchange& exchange = *(running_[&listener] = std::move(idle_.back()));
    idle_.pop_back();
    exchange.prepare(request, range, listener);
    curl_multi_add_handle(multi_, exchange.handle());
  }

  void cancel(Listener& listener) override {
    idle_.push_back(std::move(running_.extract(&listener).mapped()));
    curl_multi_remove_handle(multi_, idle_.back()->handle());
  }

  std::vector<Ending> run(milliseconds longest) override {
    if (due_) longest = std::min(longest, std::chrono::ceil<milliseconds>(*due_ - Clock::now()));
    poller_.wait(longest, [&](int socket, platform::Poller::Events ready) {
      act(socket, (ready.read ? CURL_CSELECT_IN : 0) | (ready.write ? CURL_CSELECT_OUT : 0));
    });
    if (due_ && *due_ <= Clock::now()) {
      due_.reset();
      act(CURL_SOCKET_TIMEOUT, 0);
    }

    std::vector<Ending> endings;
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi_, &left)) {
      endings.push_back(Exchange::of(message->easy_handle).end(message->data.result));
      cancel(*endings.back().listener);
    }
    return endings;
  }

  void wake() override { poller_.wake(); }

 private:
  void act(int socket, int kinds) {
    int running = 0;
    curl_multi_socket_action(multi_, socket, kinds, &running);
  }

  static int on_socket(CURL* /*handle*/, int socket, int wanted, void* self, void* /*note*/) {
    const platform::Poller& poller = static_cast<CurlEngine*>(self)->poller_;
    if (wanted == CURL_POLL_REMOVE) {
      poller.forget(socket);
    } else {
      poller.watch(socket, {(wanted & CURL_POLL_IN) != 0, (wanted & CURL_POLL_OUT) != 0});
    }
    return 0;
  }

  static int on_timer(CURLM* /*multi*/, long delay, void* self) {
    static_cast<CurlEngine*>(self)->due_ =
        delay < 0 ? std::nullopt : std::optional(Clock::now() + milliseconds(delay));
    return 0;
  }

  platform::Poller poller_;
  CURLM* multi_;
  std::optional<Clock::time_point> due_;
  std::unordered_map<Listener*, std::unique_ptr<Exchange>> running_;
  std::vector<std::unique_ptr<Exchange>> idle_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(int connections) {
  auto engine = std::make_unique<CurlEngine>(connections);
  return engine->is_usable() ? std::move(engine) : nullptr;
}

}  // namespace feedline::storage::http

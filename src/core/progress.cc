#include "core/progress.h"

#include <feedline/config.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace feedline {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t kBarWidth = 24;
constexpr const char* kClearLine = "\r\x1b[K";

std::atomic<void (*)()> interrupt_check = nullptr;

}  // namespace

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

Progress::Progress(std::string label, std::int64_t total)
    : label_(std::move(label)), total_(total) {}

Progress::~Progress() {
  if (drawn_) std::fputs(kClearLine, stderr);
}

void Progress::poll() {
  const Clock::time_point now = Clock::now();
  if (now - polled_ < 80ms) return;
  polled_ = now;
  if (const auto check = interrupt_check.load()) check();
  if (now - started_ > 1s && isatty(STDERR_FILENO) != 0 && configure()["progress"].boolean())
    draw();
}

void Progress::draw() {
  const std::int64_t done = done_.load(std::memory_order_relaxed);
  std::string state = std::to_string(done);
  if (total_ > 0) {
    const std::string bar(std::min(done, total_) * kBarWidth / total_, '#');
    state = fmt::format("[{:-<{}}] {}/{}", bar, kBarWidth, done, total_);
  }
  const auto seconds = (polled_ - started_) / 1s;
  std::fputs(fmt::format("{}{} {} {} s", kClearLine, label_, state, seconds).c_str(), stderr);
  drawn_ = true;
}

}  // namespace feedline

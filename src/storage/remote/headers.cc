#include "storage/remote/headers.h"

#include <algorithm>
#include <ctime>

#include "core/text.h"
#include "storage/remote/network.h"

namespace feedline::storage {
namespace {

constexpr std::size_t kNotThere = std::string_view::npos;

std::int64_t retry_after_seconds(const http::Head& head) {
  const std::string_view given = head.header("Retry-After");
  if (given.empty()) return 0;
  if (const auto seconds = parse_number<std::int64_t>(given)) return *seconds;
  const std::optional<std::int64_t> date = http_module().parse_date(std::string(given));
  // By the server's own clock, since this machine's may be off.
  const auto now = http_module().parse_date(std::string(head.header("Date")));
  return date ? *date - now.value_or(std::time(nullptr)) : 0;
}

/// As in `"api";r=0;t=55`. Of several limits, one that is used up counts.
std::int64_t rate_limit_seconds(std::string_view limits) {
  const auto parameter = [](std::string_view limit, std::string_view name) -> std::int64_t {
    for (std::size_t at = 0; (at = limit.find(';', at)) != kNotThere;) {
      const std::string_view part = trim(limit.substr(at + 1, limit.find(';', at + 1) - at - 1));
      if (part.starts_with(name))
        return parse_number<std::int64_t>(part.substr(name.size())).value_or(0);
      ++at;
    }
    return 0;
  };
  std::int64_t seconds = 0;
  while (!limits.empty()) {
    const std::string_view limit = limits.substr(0, limits.find(','));
    if (parameter(limit, "r=") == 0) seconds = std::max(seconds, parameter(limit, "t="));
    limits.remove_prefix(std::min(limit.size() + 1, limits.size()));
  }
  return seconds;
}

}  // namespace

std::chrono::seconds asked_pause(const http::Head& head) {
  const std::int64_t limited =
      head.status() == 429 ? rate_limit_seconds(head.header("RateLimit")) : 0;
  return std::chrono::seconds(
      std::clamp<std::int64_t>(std::max(limited, retry_after_seconds(head)), 0, INT32_MAX));
}

std::string next_page_of(const http::Head& head) {
  const std::string_view links = head.header("Link");
  const std::size_t mark = std::min(links.find("rel=\"next\""), links.find("rel=next"));
  const std::size_t begin = mark == kNotThere ? kNotThere : links.rfind('<', mark);
  if (begin == kNotThere) return {};
  return std::string(links.substr(begin + 1, links.find('>', begin) - begin - 1));
}

}  // namespace feedline::storage

#include "core/error.h"

#include <feedline/named.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <system_error>
#include <vector>

#include "core/secrets.h"

namespace feedline {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

Error::Error(std::string message) : message_(without_secrets(std::move(message))) {}

const char* Error::what() const noexcept { return message_.c_str(); }

void Error::add_context(std::string_view context) {
  message_ = fmt::format("{}: {}", without_secrets(std::string(context)), message_);
}

void throw_system_error(std::string_view path, int error_number) {
  const std::string cause = std::generic_category().message(error_number);
  if (error_number == ENOENT || error_number == ENOTDIR) fail<NotFoundError>("{}: {}", path, cause);
  fail<IoError>("{}: {}", path, cause);
}

void detail::throw_unknown_name(std::string_view kind, std::string_view name,
                                const std::vector<std::string>& known) {
  if (known.empty()) fail<OptionError>("unknown {} '{}': there are none", kind, name);
  const std::string& nearest = *std::ranges::min_element(
      known, {}, [&](const std::string& candidate) { return edit_distance(name, candidate); });
  fail<OptionError>("unknown {} '{}': did you mean '{}'? (known: {})", kind, name, nearest,
                    fmt::join(known, ", "));
}

}  // namespace feedline

#include "core/error.h"

#include <cerrno>
#include <system_error>

#include "core/secrets.h"

namespace feedline {

Error::Error(std::string message) : message_(printable(without_secrets(std::move(message)))) {}

const char* Error::what() const noexcept { return message_.c_str(); }

void Error::add_context(std::string_view context) {
  message_ = fmt::format("{}: {}", printable(without_secrets(std::string(context))), message_);
}

void throw_system_error(std::string_view path, int error_number) {
  const std::string cause = std::generic_category().message(error_number);
  if (error_number == ENOENT || error_number == ENOTDIR) fail<NotFoundError>("{}: {}", path, cause);
  fail<IoError>("{}: {}", path, cause);
}

}  // namespace feedline

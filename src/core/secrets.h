#pragma once

#include <string>
#include <string_view>

namespace feedline {

/// `text`, with the user, the password and the query of every URL in it replaced by stars.
std::string without_secrets(std::string text);

/// `text`, with the control characters that a terminal would obey spelled out, as in "\x1b".
std::string printable(std::string_view text);

}  // namespace feedline

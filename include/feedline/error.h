#pragma once

#include <feedline/export.h>

#include <exception>
#include <string>
#include <string_view>

namespace feedline {

/// The root of everything Feedline throws. Layers add context on the way up, so that a message
/// reads from the outside in: "cats/7.jpg: JPEG: the file ends before its end marker".
class FEEDLINE_API Error : public std::exception {
 public:
  /// The message is kept without the secrets of URLs, and with control characters escaped.
  explicit Error(std::string message);

  /// Valid until the error dies or gains context.
  const char* what() const noexcept override;
  /// Puts `context` and a colon before the message.
  void add_context(std::string_view context);

 private:
  std::string message_;
};

/// The data is bad. This is the only kind of error that a loader may skip.
class FEEDLINE_API DataError : public Error {
 public:
  using Error::Error;
};

/// The call is wrong: an unknown option, a value out of range, ops that do not fit together.
class FEEDLINE_API OptionError : public Error {
 public:
  using Error::Error;
};

/// A sample number lies outside its dataset.
class FEEDLINE_API IndexError : public Error {
 public:
  using Error::Error;
};

/// Storage failed. The data may be fine, so a loader never skips this.
class FEEDLINE_API IoError : public Error {
 public:
  using Error::Error;
};

/// A file, folder or object does not exist.
class FEEDLINE_API NotFoundError : public IoError {
 public:
  using IoError::IoError;
};

}  // namespace feedline

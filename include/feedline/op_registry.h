#pragma once

#include <feedline/argument.h>
#include <feedline/export.h>
#include <feedline/op.h>

#include <any>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// Ops by name. An op declares its options once, as the members of a struct:
//
//     struct ScaleOptions { double factor; };
//
//     register_op({.name = "array.scale",
//                  .summary = "Multiplies the values.",
//                  .options = {{"factor", &ScaleOptions::factor, 2, "What to multiply by."}},
//                  .factory = constructor<Scale, ScaleOptions>()});
//
// Its constructors in Python, C and Java, its description and its cache key come from that.

namespace feedline {

/// In place of a default: the option must be given.
inline constexpr std::nullopt_t kRequired = std::nullopt;

/// One option of an op, which is one member of the op's struct of options.
struct OpOption {
  /// A `fallback` of `Value()` is Python's None, and leaves the member as the struct initialises
  /// it. `convert` is needed only for an enumeration or a form of its own.
  template <class Struct, class T>
  OpOption(std::string option, T Struct::* member, std::optional<Value> fallback, std::string text,
           const Conversion<T>& convert = conversion(Of<T>()))
      : name(std::move(option)),
        type(convert.type),
        default_value(std::move(fallback)),
        help(std::move(text)),
        set([member, key = name, read = convert.read](std::any& options, const Argument& argument) {
          std::any_cast<Struct&>(options).*member = read(key, argument);
        }),
        get([member, write = convert.write](const std::any& options) {
          return write(std::any_cast<const Struct&>(options).*member);
        }) {}

  std::string name;
  ArgumentType type;
  /// None if the option is required.
  std::optional<Value> default_value;
  std::string help;
  /// These write and read the member, in an `any` that holds the struct.
  std::function<void(std::any& options, const Argument& argument)> set;
  std::function<Argument(const std::any& options)> get;
};

/// Makes an op from its struct of options. `factory` and `constructor` return one.
struct OpFactory {
  /// The struct, value-initialised.
  std::any blank;
  std::function<std::shared_ptr<Op>(const std::any& options)> make;
};

/// `make` takes a `const Struct&`. It must return a new op, or throw an OptionError if the options
/// do not fit together. Many threads may call it at once.
template <class Struct, class Make>
OpFactory factory(Make make) {
  return {Struct{}, [make](const std::any& options) -> std::shared_ptr<Op> {
            return make(std::any_cast<const Struct&>(options));
          }};
}

/// Calls the constructor of T with the struct. For an op without options, leave `Struct` out, and
/// it calls the default constructor.
template <class T, class Struct = std::monostate>
OpFactory constructor() {
  return factory<Struct>([]([[maybe_unused]] const Struct& options) {
    if constexpr (std::is_same_v<Struct, std::monostate>) {
      return std::make_shared<T>();
    } else {
      return std::make_shared<T>(options);
    }
  });
}

/// All that the library knows of one kind of op. Its methods are thread-safe.
struct FEEDLINE_API OpDefinition {
  /// Python's name without "fl.", as in "image.resize".
  std::string name;
  /// One sentence. Further paragraphs may follow.
  std::string summary;
  /// In the order of Python's parameters, so of the positional ones the required come first.
  std::vector<OpOption> options{};
  /// How many of the options Python takes by position. It takes the others only by keyword.
  std::size_t positional = SIZE_MAX;
  OpFactory factory;

  /// Returns a new op, for which the options that `arguments` leaves out have their defaults. Its
  /// `describe()` returns the call in Python with every option, except those that are None or False
  /// by default and were left so. Throws an OptionError if an argument is unknown, missing or
  /// wrong.
  OpPtr create(const Arguments& arguments) const;
  /// The same from the op's struct. A member that is not among `options` does not reach the op, so
  /// nothing can change an op's result without changing its description.
  OpPtr create_from(const std::any& given) const;
};

/// Adds an op for `make_op`, C and Java, until the process ends. If its name starts with "image.",
/// "array.", "audio.", "video." or "batch.", it also appears in that Python module. Throws an
/// OptionError if the name is taken, two options have the same name, or a required positional
/// option follows one with a default. Thread-safe.
FEEDLINE_API void register_op(OpDefinition definition);

/// Returns the names of the built-in ops, and then of those registered since. Thread-safe.
FEEDLINE_API std::vector<std::string> op_names();

/// Returns an op's definition, which lives until the process ends. Throws an OptionError that
/// suggests the nearest name if there is none. Thread-safe.
FEEDLINE_API const OpDefinition& find_op(std::string_view name);

/// Returns `find_op(name).create(arguments)`, as in `make_op("image.resize", {{"size", 224}})`.
FEEDLINE_API OpPtr make_op(std::string_view name, const Arguments& arguments = {});

}  // namespace feedline

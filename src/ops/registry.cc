#include <feedline/op_registry.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "core/error.h"

namespace feedline {

#define OP(group, name)     \
  namespace group {         \
  OpDefinition name##_op(); \
  }
#include "ops/list.inc"
#undef OP

namespace {

void check_definition(const OpDefinition& definition) {
  require(!definition.name.empty() && definition.factory.make, "an op needs a name and a factory");
  const std::vector<OpOption>& options = definition.options;
  const auto is_required = [](const OpOption& option) { return !option.default_value; };
  const auto by_position =
      std::span(options).first(std::min(definition.positional, options.size()));
  require(std::ranges::is_partitioned(by_position, is_required),
          "{}: the options that are required must come first", definition.name);
  for (const OpOption& option : options) {
    require(std::ranges::count(options, option.name, &OpOption::name) == 1,
            "{}: there are two options named '{}'", definition.name, option.name);
  }
}

/// Definitions are never removed or changed, so references to them need no lock.
class OpRegistry {
 public:
  static OpRegistry& instance() {
    // Never destroyed: a definition may hold code of a library that is unloaded first.
    static auto* const registry = new OpRegistry;
    return *registry;
  }

  void add(OpDefinition definition) {
    check_definition(definition);
    const std::string name = definition.name;
    const std::scoped_lock lock(mutex_);
    require(!definitions_.contains(name), "there already is an op named '{}'", name);
    definitions_.append(name, std::make_unique<const OpDefinition>(std::move(definition)));
  }

  std::vector<std::string> names() {
    const std::scoped_lock lock(mutex_);
    return definitions_.names();
  }

  const OpDefinition& find(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    if (!definitions_.contains(name)) detail::throw_unknown_name("op", name, definitions_.names());
    return *definitions_[name];
  }

 private:
  OpRegistry() {
#define OP(group, name) add(group::name##_op());
#include "ops/list.inc"
#undef OP
  }

  std::mutex mutex_;
  Named<std::unique_ptr<const OpDefinition>> definitions_;
};

}  // namespace

void register_op(OpDefinition definition) { OpRegistry::instance().add(std::move(definition)); }

std::vector<std::string> op_names() { return OpRegistry::instance().names(); }

const OpDefinition& find_op(std::string_view name) { return OpRegistry::instance().find(name); }

OpPtr make_op(std::string_view name, const Arguments& arguments) {
  return find_op(name).create(arguments);
}

}  // namespace feedline

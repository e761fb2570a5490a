package org.feedline;

import static java.util.stream.Collectors.joining;

import com.sun.jna.Pointer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Turns a map into feedline.h's names and values. */
final class Options {
  private Options() {}

  static Pointer of(Map<String, ?> options) {
    List<String> words = new ArrayList<>();
    options.forEach((name, value) -> {
      for (String text : texts(value)) words.addAll(List.of(name, text));
    });
    return C.strings(words.toArray(new String[0]));
  }

  private static List<String> texts(Object value) {
    if (value == null) return List.of();
    if (!(value instanceof Collection<?> items))
      return List.of(isText(value) ? value.toString() : json(value));
    return items.stream().allMatch(Options::isText) ? items.stream().map(Object::toString).toList()
                                                    : List.of(json(items));
  }

  /** Strings, paths and the like. */
  private static boolean isText(Object value) {
    if (value != null && value.getClass().isArray())
      throw new IllegalArgumentException("an option takes a List, not an array");
    return !(value == null || value instanceof Number || value instanceof Boolean
        || value instanceof Collection || value instanceof Map || value instanceof Op);
  }

  static String json(Object value) {
    if (value instanceof Op op) return op.json;
    if (value instanceof Collection<?> items)
      return items.stream().map(Options::json).collect(joining(",", "[", "]"));
    if (value instanceof Map<?, ?> map) {
      return map.entrySet()
          .stream()
          .map(entry -> json(entry.getKey().toString()) + ":" + json(entry.getValue()))
          .collect(joining(",", "{", "}"));
    }
    if (!isText(value)) return String.valueOf(value);
    return value.toString().chars().mapToObj("\\u%04x"::formatted).collect(joining("", "\"", "\""));
  }
}

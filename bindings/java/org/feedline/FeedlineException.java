package org.feedline;

/** An error of the library's. Its message names the file, the place and the cause. */
public final class FeedlineException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** In the order of feedline.h's statuses. */
  public enum Kind { OTHER, OPTION, DATA, INDEX, STORAGE, NOT_FOUND, OUT_OF_MEMORY }

  private final Kind kind;

  FeedlineException(int status, String message) {
    super(message);
    kind = -status <= Kind.values().length ? Kind.values()[-status - 1] : Kind.OTHER;
  }

  public Kind kind() {
    return kind;
  }
}

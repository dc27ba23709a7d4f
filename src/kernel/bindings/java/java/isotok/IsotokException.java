package isotok;

/**
 * A call that the tokenizer refuses. As usual in Java, null gives a {@link NullPointerException}
 * instead, a number out of range an {@link IllegalArgumentException}, and a call after {@code
 * close} an {@link IllegalStateException}.
 */
public final class IsotokException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public enum Status {
    /** The file is no model of isotok, or is damaged or cut off. */
    DAMAGED(2),
    /** The model was exported with another runtime. */
    OTHER_LAYOUT(3),
    /** The call asks for what cannot be done. */
    BAD_ARGUMENT(4),
    /** A text has a lone surrogate. */
    BAD_TEXT(5),
    /** There is no memory outside Java's heap, or the result is too large for an array. */
    NO_MEMORY(6);

    private final int inC;

    Status(int inC) {
      this.inC = inC;
    }

    static Status of(int inC) {
      for (Status status : values()) if (status.inC == inC) return status;
      throw new AssertionError("status " + inC);
    }
  }

  public final Status status;

  IsotokException(Status status, String message) {
    super(message);
    this.status = status;
  }
}

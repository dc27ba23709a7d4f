package isotok;

/** Checks what C would take for something else, as it takes -1 for a large number. */
final class Arguments {
  private Arguments() {}

  static <T> T given(T value, String name) {
    if (value == null) throw new NullPointerException(name + " is null");
    return value;
  }

  static char[] units(String text, String name) {
    return given(text, name).toCharArray();
  }

  /** For a string that C reads up to its first NUL. */
  static String withoutNul(String text, String name) {
    if (given(text, name).indexOf(0) < 0) return text;
    throw new IllegalArgumentException(name + " cannot hold a NUL");
  }

  static int atLeast(int least, long value, String name) {
    if (value >= least && value <= Integer.MAX_VALUE) return (int) value;
    throw new IllegalArgumentException(
        name + " must be from " + least + " to " + Integer.MAX_VALUE + ", but is " + value);
  }

  static int[] ids(int[] ids, String name) {
    for (int i = 0; i < given(ids, name).length; i++) id(ids[i], name, i);
    return ids;
  }

  static int[] ids(long[] ids, String name) {
    int[] narrow = new int[given(ids, name).length];
    for (int i = 0; i < ids.length; i++) narrow[i] = id(ids[i], name, i);
    return narrow;
  }

  private static int id(long id, String name, int index) {
    return id >>> 31 == 0 ? (int) id : atLeast(0, id, name + "[" + index + "]");
  }
}

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** As much JSON as Port.java needs, since the JDK has none. */
final class Json {
  private static final String LETTERS = "bfnrt\"\\/", MEANINGS = "\b\f\n\r\t\"\\/";
  private static final Pattern NUMBER =
      Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?");
  private static final Pattern ESCAPE = Pattern.compile("[bfnrt\"\\\\/]|u\\p{XDigit}{4}");
  private static final int DEEPEST = 500;

  private final String text;
  private int at;

  private Json(String text) {
    this.text = text;
  }

  /** Gives a Map, List, String, Double, Boolean or null, or throws IllegalArgumentException. */
  static Object parse(String text) {
    Json json = new Json(text);
    Object value = json.value(0);
    json.skipSpace();
    if (json.at < text.length()) throw json.expected("the end");
    return value;
  }

  static String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (char c : text.toCharArray()) {
      if (c < ' ' || c == '"' || c == '\\') quoted.append(String.format("\\u%04x", (int) c));
      else quoted.append(c);
    }
    return quoted.append('"').toString();
  }

  private Object value(int depth) {
    if (depth > DEEPEST) throw expected("less nesting");
    if (take("{")) return members(depth + 1);
    if (take("[")) return items(depth + 1);
    if (take("true")) return true;
    if (take("false")) return false;
    if (take("null")) return null;
    return text.startsWith("\"", at) ? string() : Double.valueOf(match(NUMBER, "a value"));
  }

  private Map<String, Object> members(int depth) {
    Map<String, Object> members = new HashMap<>();
    for (boolean isFirst = true; !take("}"); isFirst = false) {
      if (!isFirst) expect(",");
      String key = string();
      expect(":");
      members.put(key, value(depth));
    }
    return members;
  }

  private List<Object> items(int depth) {
    List<Object> items = new ArrayList<>();
    while (!take("]")) {
      if (!items.isEmpty()) expect(",");
      items.add(value(depth));
    }
    return items;
  }

  private String string() {
    expect("\"");
    StringBuilder string = new StringBuilder();
    while (at < text.length() && text.charAt(at) >= ' ') {
      char c = text.charAt(at++);
      if (c == '"') return string.toString();
      string.append(c == '\\' ? escaped() : c);
    }
    throw expected("the string's end");
  }

  private char escaped() {
    String escape = match(ESCAPE, "an escape");
    if (escape.length() == 1) return MEANINGS.charAt(LETTERS.indexOf(escape));
    return (char) Integer.parseInt(escape.substring(1), 16);
  }

  private String match(Pattern pattern, String name) {
    Matcher matcher = pattern.matcher(text).region(at, text.length());
    if (!matcher.lookingAt()) throw expected(name);
    at = matcher.end();
    return matcher.group();
  }

  private void skipSpace() {
    while (at < text.length() && " \t\r\n".indexOf(text.charAt(at)) >= 0) at++;
  }

  private boolean take(String wanted) {
    skipSpace();
    boolean isThere = text.startsWith(wanted, at);
    if (isThere) at += wanted.length();
    return isThere;
  }

  private void expect(String wanted) {
    if (!take(wanted)) throw expected(wanted);
  }

  private IllegalArgumentException expected(String what) {
    return new IllegalArgumentException("bad JSON: expected " + what + " at column " + (at + 1));
  }
}
